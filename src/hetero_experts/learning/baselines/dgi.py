"""DGI (Veličković et al., 2019): tells real nodes from those of a graph with shuffled features."""

import torch
from torch import Tensor, nn

from hetero_experts.learning.baselines.base import Objective, Probed
from hetero_experts.learning.baselines.domain import Domain, SourceSchema
from hetero_experts.learning.baselines.matrices import to_operator
from hetero_experts.learning.baselines.tuning import Schedule
from hetero_experts.nn.baselines.layers import Linear
from hetero_experts.nn.baselines.losses import infomax
from hetero_experts.nn.initialisation import glorot

_WIDTH = 512


class Dgi(Probed):
    """One graph convolution on the union of the views. ``encode`` takes averaged features."""

    title = "DGI"
    pretraining = Schedule(1e-3, epochs=1000)

    def __init__(self, schema: SourceSchema) -> None:
        super().__init__(schema)
        self.encode = nn.Sequential(Linear(schema.feature_dim, _WIDTH), nn.PReLU())
        self.bilinear = glorot(_WIDTH, _WIDTH, gain=(2 / _WIDTH) ** 0.5)  # as for nn.Bilinear
        self.bias = nn.Parameter(torch.zeros(1))

    def objective(self, source: Domain) -> Objective:
        graph, x = to_operator(source.union), source.unit_features
        real = graph(x)

        def loss() -> Tensor:
            corrupted = graph(x[torch.randperm(len(x))])
            return infomax(self.encode(real), self.encode(corrupted), self.bilinear, self.bias)

        return loss

    def embed(self, target: Domain) -> Tensor:
        return self.encode(to_operator(target.union)(target.unit_features))
