"""HERO (Mo et al., 2024): joins a branch of similar nodes with a branch of related ones."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from hetero_experts.learning.baselines.base import Objective, Probed
from hetero_experts.learning.baselines.domain import Domain, Schema
from hetero_experts.learning.baselines.matrices import row_means, to_operator
from hetero_experts.learning.baselines.tuning import Schedule
from hetero_experts.nn.baselines.layers import Linear, Matched, glorot
from hetero_experts.nn.baselines.losses import agreement, redundancy
from hetero_experts.nn.baselines.similarity import far_sums, self_expression

_WIDTH = 256
_ALPHA, _BETA, _GAMMA, _ETA, _RHO = 100.0, 500.0, 10.0, 1.0, 0.9


class _Inputs(NamedTuple):
    """The features X, their product ``D @ X``, and the neighbours' mean under each relation."""

    x: Tensor
    far: Tensor
    means: dict[str, Tensor]


class Hero(Probed):
    """A self-expressive layer, and one layer with a linear map for each relation."""

    title = "HERO"
    pretraining = Schedule(2.5e-3)

    def __init__(self, schema: Schema) -> None:
        super().__init__(schema)

        def rectified(in_dim: int) -> nn.Module:
            return nn.Sequential(Linear(in_dim, _WIDTH), nn.ReLU())

        self.weight = glorot(_WIDTH, schema.feature_dim)
        self.relate = Matched(schema.relations, lambda: rectified(schema.feature_dim))
        self.combine = Linear(_WIDTH + schema.feature_dim, _WIDTH)
        self.g, self.g1, self.p = (rectified(_WIDTH).requires_grad_(False) for _ in range(3))

    def _inputs(self, domain: Domain) -> _Inputs:
        domain.require_small(self.title)
        means = {
            name: to_operator(row_means(matrix))(domain.unit_features_of(node_type))
            for name, (node_type, matrix) in domain.relations.items()
        }
        return _Inputs(domain.unit_features, far_sums(domain.unit_features, _RHO), means)

    def _branches(self, x: Tensor, far: Tensor, means: dict[str, Tensor]) -> tuple[Tensor, Tensor]:
        """``Z_het`` and ``Z_hom``."""
        related = torch.stack([self.relate(name, mean) for name, mean in means.items()]).mean(0)
        similar = self_expression(x, far, self.weight, _ALPHA, _BETA)
        return self.combine(torch.cat([related, x], 1)), similar

    def objective(self, source: Domain) -> Objective:
        inputs = self._inputs(source)

        def loss() -> Tensor:
            het, hom = self._branches(*inputs)
            p_het, p_hom, q_het, q_hom = self.g(het), self.g(hom), self.g1(het), self.g1(hom)
            t = self.p(q_hom)
            shared = _GAMMA * (redundancy(p_het) + redundancy(p_hom)) - agreement(p_het, p_hom)
            distinct = _ETA * (agreement(t, q_hom) + agreement(t, p_hom)) - agreement(t, q_het)
            return shared + distinct

        return loss

    def embed(self, target: Domain) -> Tensor:
        return torch.cat(self._branches(*self._inputs(target)), 1)
