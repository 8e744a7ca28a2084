"""What every route through a meta-path graph offers."""

from abc import ABC, abstractmethod

import torch
from torch import Tensor

from hetero_experts.nn.attention.reconstruction import sampled_cosines

NEGATIVE_SLOPE = 0.2


class Neighbourhoods(ABC):
    """A square binary matrix A whose row i holds the senders that node i receives from.

    Every node has a self-loop. Build one with ``neighbourhoods``. Tensors passed to its methods
    must be on the device that it was built on.
    """

    num_nodes: int

    @property
    @abstractmethod
    def num_edges(self) -> int:
        """The number of directed edges, self-loops included."""

    @abstractmethod
    def attend(self, sender_scores: Tensor, receiver_scores: Tensor, values: Tensor) -> Tensor:
        """Average each node's senders, weighted by the softmax of LeakyReLU(sum of two scores).

        Args:
            sender_scores: ``[num_nodes, heads]``.
            receiver_scores: ``[num_nodes, heads]``.
            values: ``[num_nodes, heads, dim]``.

        Returns:
            ``[num_nodes, heads, dim]``, differentiable once in all three arguments.
        """

    @abstractmethod
    def aggregate(self, x: Tensor) -> Tensor:
        """Return ``A @ x`` for ``x`` of shape ``[num_nodes, dim]``, without a gradient."""

    @abstractmethod
    def rows(self, nodes: Tensor, dtype: torch.dtype) -> Tensor:
        """Return ``A[nodes]`` as a dense ``[len(nodes), num_nodes]`` tensor."""

    @abstractmethod
    def drop_edges(self, rate: float, generator: torch.Generator) -> "Neighbourhoods":
        """Drop each directed edge independently with probability ``rate``, but no self-loop.

        ``generator`` is a CPU generator, so that a seed drops the same edges on every device.
        """

    @abstractmethod
    def reconstruction_cosines(self, z: Tensor) -> Tensor:
        """Compare each row of A with that of ``sigmoid(z @ z.T)``, as in CHoE's equation 8.

        Args:
            z: ``[num_nodes, dim]``.

        Returns:
            ``[num_nodes]`` cosines, differentiable once.
        """

    def sampled_cosines(self, z: Tensor, nodes: Tensor) -> Tensor:
        """Return ``reconstruction_cosines(z)[nodes]``, without computing the other rows."""
        return sampled_cosines(z, nodes, self.rows)
