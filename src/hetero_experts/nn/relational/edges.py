"""One relation's edges, with sums and softmaxes over them that store no vector per edge.

On a CPU every addition has a fixed place in the order, so gradients repeat to the last bit.
"""

import warnings
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.autograd.function import once_differentiable

from hetero_experts.nn.kernels import take
from hetero_experts.nn.sparse import (
    reduce_rows,
    row_starts_of,
    spmm,
    stacked_starts,
    transposing_order,
)

# Scores no larger than this need no shift before they are exponentiated.
_SAFE_SCORE = 30


@dataclass(frozen=True, eq=False)
class Edges:
    """A sparse ``[receivers, senders]`` matrix in compressed rows.

    Attributes:
        row_starts: ``[receivers + 1]``, where each receiver's edges begin.
        senders: ``[edges]``, of the same integer type.
        weights: ``[edges]``, positive and adding up to 1 for each receiver that has any.
    """

    row_starts: Tensor
    senders: Tensor
    weights: Tensor

    @property
    def num_receivers(self) -> int:
        return len(self.row_starts) - 1

    @cached_property
    def receivers(self) -> Tensor:
        """``[edges]``, in ascending order."""
        return torch.repeat_interleave(self.row_starts.diff(), output_size=len(self.senders))

    def part(self, rows: slice) -> "Edges":
        """The edges of a run of receivers."""
        starts = self.row_starts[rows.start : rows.stop + 1]
        edges = slice(int(starts[0]), int(starts[-1]))
        return Edges(starts - edges.start, self.senders[edges], self.weights[edges])

    def mean(self, values: Tensor) -> Tensor:
        """Average ``[senders, width]`` values by the weights, to ``[receivers, width]``."""
        return _Sums.apply(self, self.weights[None], values).squeeze(0)

    def attend(self, scores: Tensor, values: Tensor) -> Tensor:
        """Average values by the softmax of scores, in which a weight counts as so many edges.

        Args:
            scores: ``[heads, edges]``.
            values: ``[senders, width]``, the same for every head.

        Returns:
            ``[heads, receivers, width]``, zero for a receiver without edges.
        """
        return _Sums.apply(self, _Softmax.apply(self, scores), values)


class Hop(NamedTuple):
    """What one layer works on. Of each type's input nodes, those that receive come first.

    Attributes:
        receivers: For each type that receives, how many of its nodes do.
        edges: For each relation that arrives at those types, by its number, the edges.
    """

    receivers: dict[int, int]
    edges: dict[int, Edges]


def _spread(edges: Edges, per_edge: Tensor, how: str) -> Tensor:
    """Reduce ``[heads, edges]`` over each receiver's edges, and give each edge its result."""
    if not per_edge.numel():
        return per_edge
    return take(reduce_rows(edges.row_starts, per_edge, how), edges.receivers)


class _Softmax(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, edges: Edges, scores: Tensor) -> Tensor:
        if scores.numel() and scores.abs().amax() > _SAFE_SCORE:
            scores = scores + edges.weights.log()
            shares = scores.sub_(_spread(edges, scores, "max")).exp_()
        else:
            shares = scores.exp().mul_(edges.weights)
        shares /= _spread(edges, shares, "sum")
        ctx.edges = edges
        ctx.save_for_backward(shares)
        return shares

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, grad: Tensor) -> tuple[None, Tensor]:
        (shares,) = ctx.saved_tensors
        scaled = grad * shares
        return None, scaled.addcmul_(shares, _spread(ctx.edges, scaled, "sum"), value=-1)


def _dots(starts: Tensor, columns: Tensor, left: Tensor, right: Tensor) -> Tensor:
    """The entries of ``left @ right.T`` at the places of a matrix in compressed rows."""
    zeros, shape = left.new_zeros(len(columns)), (len(left), len(right))
    if not (len(columns) and left.numel()):
        return zeros
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sparse (CSR tensor support|invariant checks)")
        places = torch.sparse_csr_tensor(starts, columns, zeros, shape, check_invariants=False)
    return torch.sparse.sampled_addmm(places, left, right.T).values()


class _Sums(torch.autograd.Function):
    """``[heads, edges]`` shares of ``[senders, width]`` values: ``[heads, receivers, width]``."""

    @staticmethod
    def forward(ctx: Any, edges: Edges, shares: Tensor, values: Tensor) -> Tensor:
        senders = torch.cat([edges.senders] * len(shares))
        starts = stacked_starts(edges.row_starts, len(shares), len(edges.senders))
        ctx.edges = edges
        ctx.save_for_backward(shares, values, senders, starts)
        sums = spmm(starts, senders, shares.detach().flatten(), values.detach())
        return sums.unflatten(0, (len(shares), edges.num_receivers))

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, grad: Tensor) -> tuple[None, Tensor | None, Tensor | None]:
        shares, values, senders, starts = ctx.saved_tensors
        edges, grad = ctx.edges, grad.flatten(0, 1).contiguous()
        by_share = by_value = None
        if ctx.needs_input_grad[1]:
            by_share = _dots(starts, senders, grad, values).view_as(shares)
        if ctx.needs_input_grad[2]:
            order = transposing_order(edges.senders)
            heads = torch.arange(len(shares), dtype=senders.dtype, device=shares.device)[:, None]
            by_value = spmm(
                row_starts_of(edges.senders, len(values)) * len(shares),
                (edges.receivers.gather(0, order) + heads * edges.num_receivers).T.flatten(),
                take(shares.detach(), order).T.flatten(),
                grad,
            )
        return None, by_share, by_value
