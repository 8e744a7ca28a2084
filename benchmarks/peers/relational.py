"""R-GCN and R-GAT from DGL's ``HeteroGraphConv``, with loaders, as in its user guide."""

from collections.abc import Mapping, Sequence

import dgl
import numpy as np
import torch
from dgl.dataloading import (
    DataLoader,
    MultiLayerFullNeighborSampler,
    NeighborSampler,
    as_edge_prediction_sampler,
    negative_sampler,
)
from dgl.nn import GATConv, GraphConv, HeteroGraphConv
from torch import Tensor, nn
from torch.nn import functional as F

from hetero_experts.config import HopeSettings
from hetero_experts.data.graphs.graph import Graph
from hetero_experts.data.metapaths.dgl_sampling import dgl_graph
from hetero_experts.data.metapaths.paths import Step

HEADS = 4
States = dict[str, Tensor]


class Stock(nn.Module):
    """A projection for each type, two layers with a term for the node itself, and a linear head."""

    def __init__(
        self,
        graph: Graph,
        steps: Sequence[Step],
        features: Mapping[str, np.ndarray],
        out_dim: int,
        settings: HopeSettings,
    ) -> None:
        super().__init__()
        counts, dim = {name: len(ids) for name, ids in graph.ids.items()}, settings.hidden_dim
        self.g, self.etypes = dgl_graph({step: step.matrix(graph) for step in steps}, counts)
        self.whole = self.g.int()  # its kernels are faster on these ids, but its sampler crashes
        self.g.create_formats_()
        self.whole.create_formats_()
        self.types = {step.start: etype[2] for step, etype in self.etypes.items()}
        self.x = {self.types[name]: torch.from_numpy(x) for name, x in features.items()}
        self.settings, self.attends = settings, settings.backbone != "rgcn"

        def conv(last: bool) -> nn.Module:
            if self.attends:
                return GATConv(dim, dim if last else dim // HEADS, HEADS, allow_zero_in_degree=True)
            return GraphConv(dim, dim, norm="right", allow_zero_in_degree=True)

        self.inputs = nn.ModuleDict({t: nn.Linear(x.shape[1], dim) for t, x in self.x.items()})
        self.convs = nn.ModuleList(
            HeteroGraphConv({name: conv(last) for name in self.g.etypes}) for last in (False, True)
        )
        self.own = nn.ModuleList(
            nn.ModuleDict({t: nn.Linear(dim, dim) for t in self.x}) for _ in self.convs
        )
        self.head = nn.Linear(dim, out_dim)

    def layer(self, number: int, block: dgl.DGLGraph, h: States, only: str = "") -> States:
        """One layer, on a block or on the whole graph, perhaps for one type ``only``."""
        own = {t: x[: block.num_dst_nodes(t)] for t, x in h.items() if only in ("", t)}
        out = self.convs[number](block, (h, own))
        if self.attends:
            out = {t: x.mean(1) if number else x.flatten(1) for t, x in out.items()}
        out = {t: out.get(t, 0) + self.own[number][t](x) for t, x in own.items()}
        return {
            t: F.dropout(x.relu(), self.settings.dropout, self.training) for t, x in out.items()
        }

    def forward(self, nodes: States, blocks: Sequence[dgl.DGLGraph]) -> States:
        h = {t: self.inputs[t](self.x[t][rows]) for t, rows in nodes.items()}
        for number, block in enumerate(blocks):
            h = self.layer(number, block, h)
        return {t: self.head(x) for t, x in h.items()}

    def fit(self, node_type: str, rows: np.ndarray, y: Tensor, held_out: np.ndarray) -> "Stock":
        """Train on ``y[rows]``, and predict ``held_out`` after each epoch."""
        target, settings = self.types[node_type], self.settings
        sampler, seeds = NeighborSampler(settings.fanouts[::-1]), {target: torch.tensor(rows)}
        loader = DataLoader(self.g, seeds, sampler, batch_size=settings.batch_size, shuffle=True)
        optimiser = torch.optim.AdamW(self.parameters(), settings.learning_rate, fused=True)
        for _ in range(settings.epochs):
            self.train()
            for nodes, outputs, blocks in loader:
                optimiser.zero_grad()
                F.cross_entropy(self(nodes, blocks)[target], y[outputs[target]]).backward()
                optimiser.step()
            self.predict(node_type, held_out)
        return self

    def fit_links(self, step: Step, edges: int) -> None:
        """One epoch on some of a relation's edges, each against one uniform false pair."""
        etype, back, settings = self.etypes[step.back], self.etypes[step], self.settings
        sampler = as_edge_prediction_sampler(
            NeighborSampler(settings.fanouts[::-1]),
            exclude="self",
            negative_sampler=negative_sampler.Uniform(1),
        )
        seeds = {etype: torch.randperm(self.g.num_edges(back))[:edges]}
        loader = DataLoader(self.g, seeds, sampler, batch_size=settings.pair_batch_size // 2)
        optimiser = torch.optim.AdamW(self.parameters(), settings.learning_rate, fused=True)
        for nodes, *pairs, blocks in loader:
            h = self(nodes, blocks)
            ends = (each.edges(etype=etype) for each in pairs)
            true, false = ((h[etype[0]][u] * h[etype[2]][v]).mean(1) for u, v in ends)
            optimiser.zero_grad()
            (F.softplus(-true).mean() + F.softplus(false).mean()).backward()
            optimiser.step()

    @torch.no_grad()
    def predict(self, node_type: str, rows: np.ndarray) -> np.ndarray:
        """From whole neighbourhoods, in one pair of blocks."""
        target = self.types[node_type]
        seeds = {target: torch.tensor(rows)}
        nodes, _, blocks = MultiLayerFullNeighborSampler(2).sample_blocks(self.g, seeds)
        return self.eval()(nodes, blocks)[target].numpy()

    @torch.no_grad()
    def predict_whole(self, node_type: str) -> np.ndarray:
        """Every node, by message passing on the whole graph."""
        target = self.types[node_type]
        h = self.layer(0, self.whole, {t: self.eval().inputs[t](x) for t, x in self.x.items()})
        return self.head(self.layer(1, self.whole, h, target)[target]).numpy()

    @torch.no_grad()
    def predict_by_layer(self, node_type: str) -> np.ndarray:
        """Every node, by the guide's exact offline inference."""
        target, sampler = self.types[node_type], MultiLayerFullNeighborSampler(1)
        h = {t: self.eval().inputs[t](x) for t, x in self.x.items()}
        for number, types in enumerate([list(h), [target]]):
            out, seeds = (
                {t: torch.empty_like(h[t]) for t in types},
                {t: self.g.nodes(t) for t in types},
            )
            for nodes, outputs, (block,) in DataLoader(self.g, seeds, sampler, batch_size=8192):
                states = self.layer(
                    number, block, {t: h[t][rows] for t, rows in nodes.items() if t in h}
                )
                for t in outputs.keys() & states.keys():
                    out[t][outputs[t]] = states[t]
            h = out
        return self.head(h[target]).numpy()
