"""The route for sparse graphs: one weight per edge, in time and memory linear in the edges."""

from functools import cached_property
from typing import Any

import torch
from torch import Tensor
from torch.autograd.function import once_differentiable
from torch.nn import functional as F

from hetero_experts.nn.attention.base import NEGATIVE_SLOPE, Neighbourhoods
from hetero_experts.nn.attention.reconstruction import reconstruction_cosines
from hetero_experts.nn.kernels import take
from hetero_experts.nn.masks import keep_mask
from hetero_experts.nn.sparse import (
    reduce_rows,
    row_starts_of,
    spmm,
    stacked_starts,
    transposing_order,
)


class EdgeList(Neighbourhoods):
    """A graph kept as ``[num_edges]`` int64 receivers, in ascending order, and their senders."""

    def __init__(self, receivers: Tensor, senders: Tensor, num_nodes: int) -> None:
        self.num_nodes = num_nodes
        self.receivers = receivers
        self.senders = senders
        self.row_starts = row_starts_of(receivers, num_nodes)
        self.degrees = self.row_starts.diff()

    @property
    def num_edges(self) -> int:
        return len(self.senders)

    @cached_property
    def by_sender(self) -> Tensor:
        """``[num_edges]``, the position here of each edge of ``transposed``."""
        return transposing_order(self.senders)

    @cached_property
    def transposed(self) -> "EdgeList":
        """The graph with every edge reversed."""
        order = self.by_sender
        return EdgeList(self.senders[order], self.receivers[order], self.num_nodes)

    def attend(self, sender_scores: Tensor, receiver_scores: Tensor, values: Tensor) -> Tensor:
        return _EdgeAttention.apply(self, sender_scores, receiver_scores, values)

    def aggregate(self, x: Tensor) -> Tensor:
        return spmm(self.row_starts, self.senders, None, x.detach())

    def rows(self, nodes: Tensor, dtype: torch.dtype) -> Tensor:
        degrees = self.degrees[nodes]
        owners = torch.repeat_interleave(degrees)
        shifts = self.row_starts[nodes + 1] - degrees.cumsum(0)
        edges = torch.arange(len(owners), device=nodes.device) + shifts[owners]
        rows = nodes.new_zeros((len(nodes), self.num_nodes), dtype=dtype)
        rows[owners, self.senders[edges]] = 1
        return rows

    def drop_edges(self, rate: float, generator: torch.Generator) -> "EdgeList":
        kept = keep_mask(self.num_edges, rate, generator).to(self.senders.device)
        (edges,) = (kept | (self.senders == self.receivers)).nonzero(as_tuple=True)
        return EdgeList(self.receivers[edges], self.senders[edges], self.num_nodes)

    def reconstruction_cosines(self, z: Tensor) -> Tensor:
        return reconstruction_cosines(z, self.degrees, self.strip, self.transposed.strip)

    def strip(self, start: int, stop: int, dtype: torch.dtype) -> Tensor:
        """Return ``A[start:stop, start:]``."""
        edges = slice(*self.row_starts[[start, stop]].tolist())
        rows, columns = self.receivers[edges] - start, self.senders[edges] - start
        strip = rows.new_zeros((stop - start, self.num_nodes - start), dtype=dtype)
        strip[rows[columns >= 0], columns[columns >= 0]] = 1
        return strip

    def reduce(self, per_edge: Tensor, how: str) -> Tensor:
        """Reduce ``[heads, num_edges]`` over each receiver's edges, to ``[heads, num_nodes]``."""
        return reduce_rows(self.row_starts, per_edge, how)

    def weighted_sums(self, weights: Tensor, values: Tensor) -> Tensor:
        """Sum senders' ``[num_nodes, heads, dim]`` values with ``[heads, num_edges]`` weights."""
        heads = torch.arange(len(weights), device=weights.device)[:, None]
        starts = stacked_starts(self.row_starts, len(weights), self.num_edges)
        columns = (self.senders * len(weights) + heads).flatten()
        sums = spmm(starts, columns, weights.flatten(), values.flatten(0, 1))
        return sums.unflatten(0, (len(weights), self.num_nodes)).transpose(0, 1)


class _EdgeAttention(torch.autograd.Function):
    """Attention whose every sum runs over one row of the graph or of its transpose.

    Nothing is scattered, so the order of additions is fixed on any device.
    """

    @staticmethod
    def forward(
        ctx: Any, graph: EdgeList, sender_scores: Tensor, receiver_scores: Tensor, values: Tensor
    ) -> Tensor:
        logits = take(sender_scores.T, graph.senders) + take(receiver_scores.T, graph.receivers)
        F.leaky_relu_(logits, NEGATIVE_SLOPE)
        weights = (logits - take(graph.reduce(logits, "max"), graph.receivers)).exp_()
        weights /= take(graph.reduce(weights, "sum"), graph.receivers)
        values = values.contiguous()
        ctx.graph = graph
        ctx.save_for_backward(logits, weights, values)
        return graph.weighted_sums(weights, values).contiguous()

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, grad: Tensor) -> tuple[None, Tensor, Tensor, Tensor]:
        logits, weights, values = ctx.saved_tensors
        graph = ctx.graph
        with torch.enable_grad():  # embedding_bag's gradient is one fused dot product per edge
            leaf = weights.detach().requires_grad_()
            (by_weight,) = torch.autograd.grad(
                graph.weighted_sums(leaf, values.detach()), leaf, grad
            )
        by_logit = by_weight.mul_(weights)
        by_logit.addcmul_(weights, take(graph.reduce(by_logit, "sum"), graph.receivers), value=-1)
        by_logit = torch.where(logits > 0, by_logit, NEGATIVE_SLOPE * by_logit)
        return (
            None,
            graph.transposed.reduce(take(by_logit, graph.by_sender), "sum").T,
            graph.reduce(by_logit, "sum").T,
            graph.transposed.weighted_sums(take(weights, graph.by_sender), grad.contiguous()),
        )
