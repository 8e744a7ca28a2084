"""CHoE's graphs and attention layer on the stock ``GATConv`` of DGL and of PyG.

DGL gets 32-bit ids, sparse formats built ahead, and no check for nodes without senders. PyG adds no
self-loops, which the views have. Whatever is the same in every epoch is computed once.
"""

from functools import cached_property
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from hetero_experts.nn.attention import GraphAttention, Neighbourhoods


class StockGraph:
    """The part of ``Neighbourhoods`` that pre-training uses, on ``[2, num_edges]`` ids."""

    def __init__(self, edge_index: Tensor, num_nodes: int) -> None:
        self.edge_index, self.num_nodes = edge_index, num_nodes

    @classmethod
    def of(cls, view: Neighbourhoods, device: str = "cpu") -> "StockGraph":
        matrix = view.aggregate(torch.eye(view.num_nodes, device=device))
        return cls(matrix.nonzero().T.flip(0), view.num_nodes)

    @cached_property
    def in_dgl(self) -> Any:
        import dgl

        graph = dgl.graph(tuple(self.edge_index.int()), num_nodes=self.num_nodes)
        graph.create_formats_()
        return graph

    @cached_property
    def loops(self) -> Tensor:
        """``[num_edges]``, true for a self-loop."""
        return torch.eq(*self.edge_index)

    @cached_property
    def unit_rows(self) -> Tensor:
        """``[num_nodes, num_nodes]``, the adjacency matrix with rows of length 1."""
        matrix = torch.zeros(self.num_nodes, self.num_nodes, device=self.loops.device)
        matrix[self.edge_index[1], self.edge_index[0]] = 1
        return F.normalize(matrix)

    def drop_edges(self, rate: float, _: torch.Generator) -> "StockGraph":
        kept = (torch.rand(len(self.loops), device=self.loops.device) >= rate) | self.loops
        return StockGraph(self.edge_index.index_select(1, kept.nonzero()[:, 0]), self.num_nodes)

    def reconstruction_cosines(self, z: Tensor) -> Tensor:
        predicted = (z @ z.T).sigmoid_()
        return (self.unit_rows * predicted).sum(1) / predicted.norm(dim=1)


class DglAttention(nn.Module):
    """It starts from the weights that ``GraphAttention`` draws from the same seed."""

    def __init__(self, in_dim: int, out_dim: int, heads: int) -> None:
        from dgl.nn import GATConv

        super().__init__()
        twin = GraphAttention(in_dim, out_dim, heads)
        with torch.random.fork_rng():
            self.conv = GATConv(in_dim, out_dim // heads, heads, allow_zero_in_degree=True)
        self.conv.load_state_dict(_weights(twin, "fc.weight", "attn_l", "attn_r"))

    def forward(self, graph: StockGraph, x: Tensor) -> Tensor:
        return self.conv(graph.in_dgl, x).flatten(1)


class PygAttention(nn.Module):
    """The same."""

    def __init__(self, in_dim: int, out_dim: int, heads: int) -> None:
        from torch_geometric.nn import GATConv

        super().__init__()
        twin = GraphAttention(in_dim, out_dim, heads)
        with torch.random.fork_rng():
            self.conv = GATConv(in_dim, out_dim // heads, heads, add_self_loops=False)
        self.conv.load_state_dict(_weights(twin, "lin.weight", "att_src", "att_dst"))

    def forward(self, graph: StockGraph, x: Tensor) -> Tensor:
        return self.conv(x, graph.edge_index)


def _weights(twin: GraphAttention, *names: str) -> dict[str, Tensor]:
    values = twin.weight, twin.sender[None], twin.receiver[None], twin.bias
    return dict(zip((*names, "bias"), values, strict=True))
