"""HERO (Mo et al., 2024): joins a branch of similar nodes with a branch of related ones."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from hetero_experts.data.metapaths.operators import row_normalise
from hetero_experts.learning.baselines.base import Objective, Probed
from hetero_experts.learning.baselines.domain import Domain, SourceSchema
from hetero_experts.learning.baselines.matrices import to_operator
from hetero_experts.learning.baselines.tuning import Schedule
from hetero_experts.nn.baselines.layers import Linear, Matched, standardised
from hetero_experts.nn.baselines.losses import agreement, redundancy
from hetero_experts.nn.baselines.operators import Operator
from hetero_experts.nn.baselines.similarity import far_sums, self_expression
from hetero_experts.nn.initialisation import glorot

_WIDTH = 256
_ALPHA, _BETA, _GAMMA, _ETA, _RHO = 100.0, 500.0, 10.0, 1.0, 0.9


class _Inputs(NamedTuple):
    """All that needs no weights.

    Attributes:
        x: The features X.
        far: ``D @ X``.
        averages: For each relation of the classified type, where it leads and its mean.
        onward: For each of those types and each of its relations, the neighbours' mean features.
    """

    x: Tensor
    far: Tensor
    averages: dict[str, tuple[str, Operator]]
    onward: dict[str, dict[str, Tensor]]


class Hero(Probed):
    """A self-expressive layer, and two layers with a linear map for each relation."""

    title = "HERO"
    pretraining = Schedule(5e-4, epochs=150)

    def __init__(self, schema: SourceSchema) -> None:
        super().__init__(schema)

        def rectified(in_dim: int) -> nn.Module:
            return nn.Sequential(Linear(in_dim, _WIDTH), nn.ReLU())

        self.weight = glorot(_WIDTH, schema.feature_dim)
        self.first = Matched(schema.onward_relations, lambda: rectified(schema.feature_dim))
        self.second = Matched(schema.relations, lambda: rectified(_WIDTH))
        self.combine = Linear(_WIDTH + schema.feature_dim, _WIDTH)
        self.g, self.g1, self.p = (rectified(_WIDTH).requires_grad_(False) for _ in range(3))

    def _inputs(self, domain: Domain) -> _Inputs:
        domain.require_small(self.title)

        def averages(node_type: str) -> dict[str, tuple[str, Operator]]:
            links = domain.relations_of(node_type).items()
            return {
                name: (end, to_operator(row_normalise(matrix))) for name, (end, matrix) in links
            }

        onward = {
            start: {
                n: mean(domain.unit_features_of(end)) for n, (end, mean) in averages(start).items()
            }
            for start in domain.schema.neighbour_types
        }
        x = domain.unit_features
        return _Inputs(x, far_sums(x, _RHO), averages(domain.node_type), onward)

    def _branches(self, inputs: _Inputs) -> tuple[Tensor, Tensor]:
        """``Z_het`` and ``Z_hom``. Means of means vary little, so they are scaled to match X."""
        x, far, averages, onward = inputs
        hidden = {node_type: _relate(self.first, means) for node_type, means in onward.items()}
        related = _relate(
            self.second, {n: mean(hidden[end]) for n, (end, mean) in averages.items()}
        )
        similar = self_expression(x, far, self.weight, _ALPHA, _BETA)
        return self.combine(torch.cat([standardised(related), x], 1)), similar

    def objective(self, source: Domain) -> Objective:
        inputs = self._inputs(source)

        def loss() -> Tensor:
            het, hom = self._branches(inputs)
            p_het, p_hom, q_het, q_hom = self.g(het), self.g(hom), self.g1(het), self.g1(hom)
            t = self.p(q_hom)
            shared = _GAMMA * (redundancy(p_het) + redundancy(p_hom)) - agreement(p_het, p_hom)
            distinct = _ETA * (agreement(t, q_hom) + agreement(t, p_hom)) - agreement(t, q_het)
            return shared + distinct

        return loss

    def embed(self, target: Domain) -> Tensor:
        return torch.cat(self._branches(self._inputs(target)), 1)


def _relate(layer: Matched, means: dict[str, Tensor]) -> Tensor:
    """Map the neighbours' mean under each relation, and average over the relations."""
    first, *others = (layer(name, mean) for name, mean in means.items())
    return sum(others, first) / len(means)
