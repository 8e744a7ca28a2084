"""CHoE's graphs and attention layer on stock DGL: the baseline for ``pretraining_epoch.py``.

It follows DGL's advice for speed: 32-bit ids, sparse formats built ahead, and ``GATConv``'s fused
kernels with the per-call check for nodes without senders turned off. Whatever is the same in
every epoch is computed once.
"""

from functools import cached_property

import dgl
import torch
from dgl.nn import GATConv
from torch import Tensor, nn
from torch.nn import functional as F

from hetero_experts.nn.attention import GraphAttention


class StockGraph:
    """The part of ``Neighbourhoods`` that pre-training uses, on ``[num_edges]`` ids."""

    def __init__(self, senders: Tensor, receivers: Tensor, num_nodes: int) -> None:
        self.graph = dgl.graph((senders.int(), receivers.int()), num_nodes=num_nodes)
        self.graph.create_formats_()

    @cached_property
    def loops(self) -> Tensor:
        """``[num_edges]``, true for a self-loop."""
        return torch.eq(*self.graph.edges())

    @cached_property
    def unit_rows(self) -> Tensor:
        """``[num_nodes, num_nodes]``, the adjacency matrix with rows of length 1."""
        senders, receivers = self.graph.edges()
        matrix = torch.zeros(self.graph.num_nodes(), self.graph.num_nodes())
        matrix[receivers, senders] = 1
        return F.normalize(matrix)

    def drop_edges(self, rate: float, generator: torch.Generator) -> "StockGraph":
        senders, receivers = self.graph.edges()
        kept = (torch.rand(len(senders), generator=generator) >= rate) | self.loops
        (edges,) = kept.nonzero(as_tuple=True)
        return StockGraph(senders[edges], receivers[edges], self.graph.num_nodes())

    def reconstruction_cosines(self, z: Tensor) -> Tensor:
        predicted = (z @ z.T).sigmoid_()
        return (self.unit_rows * predicted).sum(1) / predicted.norm(dim=1)


class StockAttention(nn.Module):
    """``GATConv``, starting from the weights that ``GraphAttention`` draws from the same seed."""

    def __init__(self, in_dim: int, out_dim: int, heads: int) -> None:
        super().__init__()
        twin = GraphAttention(in_dim, out_dim, heads)
        with torch.random.fork_rng():
            self.conv = GATConv(in_dim, out_dim // heads, heads, allow_zero_in_degree=True)
        self.conv.load_state_dict(
            {
                "fc.weight": twin.weight,
                "attn_l": twin.sender[None],
                "attn_r": twin.receiver[None],
                "bias": twin.bias,
            }
        )

    def forward(self, graph: StockGraph, x: Tensor) -> Tensor:
        return self.conv(graph.graph, x).flatten(1)
