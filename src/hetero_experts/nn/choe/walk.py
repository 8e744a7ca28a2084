"""A random walk along a meta-path, kept as its factors, and diffusion over several of them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional as F

from hetero_experts.nn.sparse import spmm


class Factor(NamedTuple):
    """One step's transition matrix, in CSR form."""

    row_starts: Tensor
    columns: Tensor
    chances: Tensor


@dataclass(frozen=True, eq=False)
class Walk:
    """The matrix ``P = diag(stays) + ∏ factors``, whose rows sum to 1.

    Attributes:
        factors: The steps, from the first.
        stays: ``[nodes, 1]``, the chance of a dead end, or minus half that of coming back.
        degrees: ``[nodes, 1]``, how many ways each node has of setting out.
    """

    factors: Sequence[Factor]
    stays: Tensor
    degrees: Tensor

    @property
    def num_nodes(self) -> int:
        return len(self.stays)

    @property
    def num_edges(self) -> int:
        """The sum of ``P``, as it is of a binary view."""
        return self.num_nodes

    def aggregate(self, x: Tensor) -> Tensor:
        """Return ``P @ x``, in time linear in the factors' entries."""
        moved = x
        for factor in reversed(self.factors):
            moved = spmm(*factor, moved)
        return moved.addcmul_(self.stays, x)

    def from_others(self, x: Tensor) -> Tensor:
        """The same without the walks that meet a dead end, or come back after two steps."""
        return self.aggregate(x).addcmul_(self.stays.abs(), x, value=-1)


def diffuse(
    walks: Sequence[Walk], x: Tensor, restarts: Sequence[float], steps: int
) -> list[Tensor]:
    """Personalised PageRank of ``x`` for each chance of restarting, cut off after ``steps``.

    At each step a node picks among the walks in proportion to its degrees in them.
    """
    shares = F.normalize(torch.stack([walk.degrees for walk in walks]), p=1, dim=0)
    stranded = (shares.sum(0) == 0).to(x.dtype)
    totals = [torch.zeros_like(x) for _ in restarts]
    for step in range(steps):
        for total, restart in zip(totals, restarts, strict=True):
            total.add_(x, alpha=restart * (1 - restart) ** step)
        moved = stranded * x
        for share, walk in zip(shares, walks, strict=True):
            moved.addcmul_(share, walk.aggregate(x))
        x = moved
    return [t.add_(x, alpha=(1 - r) ** steps) for t, r in zip(totals, restarts, strict=True)]
