"""GRACE (Zhu et al., 2020): contrasts each node in two damaged copies of the graph."""

from collections.abc import Callable
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from hetero_experts.learning.baselines.base import Objective, Probed
from hetero_experts.learning.baselines.domain import Domain, SourceSchema
from hetero_experts.learning.baselines.matrices import to_operator
from hetero_experts.learning.baselines.tuning import Schedule
from hetero_experts.nn.baselines.encoders import Gcn
from hetero_experts.nn.baselines.layers import projection_head
from hetero_experts.nn.baselines.losses import node_contrast

_CONTRASTED_NODES = 1024


class Contrast(NamedTuple):
    """The shares of edges and of feature columns that each copy loses, and ``τ``."""

    edge_drop: tuple[float, float] = (0.2, 0.4)
    feature_drop: tuple[float, float] = (0.3, 0.4)
    temperature: float = 0.4

    def loss(
        self, encoder: nn.Module, head: nn.Module, damage: Callable[[float], Any], x: Tensor
    ) -> Tensor:
        """One epoch's loss on a sample of the nodes. ``damage`` drops a share of the edges."""
        rows = torch.randperm(len(x))[:_CONTRASTED_NODES]
        u, v = (
            head(encoder(damage(edges), x * (torch.rand(x.shape[1]) >= columns))[rows])
            for edges, columns in zip(self.edge_drop, self.feature_drop, strict=True)
        )
        return node_contrast(u, v, self.temperature)


def convolution_objective(encoder: Gcn, head: nn.Module, source: Domain, x: Tensor) -> Objective:
    """GRACE's objective with its own settings, on the union of the views."""
    graph = to_operator(source.union)
    return lambda: Contrast().loss(encoder, head, lambda p: graph.drop_edges(p).convolution(), x)


class Grace(Probed):
    """Two graph convolutions on the union of the views."""

    title = "GRACE"
    pretraining = Schedule(5e-4, epochs=200, weight_decay=1e-5)

    def __init__(self, schema: SourceSchema) -> None:
        super().__init__(schema)
        self.encoder = Gcn([schema.feature_dim, 256, 128])
        self.head = projection_head(128)

    def objective(self, source: Domain) -> Objective:
        return convolution_objective(self.encoder, self.head, source, source.unit_features)

    def embed(self, target: Domain) -> Tensor:
        return self.encoder(to_operator(target.union), target.unit_features)
