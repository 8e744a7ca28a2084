"""HeCo (Wang et al., 2021): makes a node's schema view and its meta-path view agree."""

from collections.abc import Mapping

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from hetero_experts.data.metapaths.operators import row_normalise
from hetero_experts.learning.baselines.base import Objective, Probed
from hetero_experts.learning.baselines.domain import Domain, SourceSchema
from hetero_experts.learning.baselines.matrices import normalised, sample_neighbours, to_operator
from hetero_experts.learning.baselines.tuning import Schedule
from hetero_experts.nn.baselines.layers import (
    HECO_GAIN,
    Fusion,
    Linear,
    Matched,
    NeighbourAttention,
    projection_head,
    standardised,
)
from hetero_experts.nn.baselines.losses import co_contrast
from hetero_experts.nn.baselines.operators import Operator
from hetero_experts.nn.dropout import Dropout
from hetero_experts.nn.initialisation import glorot

WIDTH = 64
# That of a bag of words whose entries sum to 1, for which the learning rate was chosen.
_ROW_LENGTH = 0.1
_FEATURE_DROPOUT = 0.3
_ATTENTION_DROPOUT = 0.5
_SAMPLED_NEIGHBOURS = 7
_POSITIVES = 5
_TEMPERATURE = 0.8
_STRIP_ROWS = 512
_TIE_BREAK = 1e-5


class Heco(Probed):
    """A projection for each type, attention for each relation and a convolution for each view."""

    title = "HeCo"
    pretraining = Schedule(8e-4, epochs=250)

    def __init__(self, schema: SourceSchema) -> None:
        super().__init__(schema)

        self.finish = nn.Sequential(Dropout(_FEATURE_DROPOUT), nn.ELU())
        self.linear = Linear(schema.feature_dim, WIDTH, HECO_GAIN)
        self.neighbour_types = list(schema.neighbour_types)
        self.tables = nn.ParameterList(  # the projections of one-hot features
            glorot(count, WIDTH, gain=HECO_GAIN) for count in schema.neighbour_types.values()
        )
        self.attend = Matched(
            schema.relations, lambda: NeighbourAttention(WIDTH, _ATTENTION_DROPOUT)
        )
        self.convolve = Matched(
            schema.views, lambda: nn.Sequential(Linear(WIDTH, WIDTH, HECO_GAIN), nn.PReLU())
        )
        self.fuse_relations, self.fuse_views = Fusion(WIDTH), Fusion(WIDTH)
        self.head = projection_head(WIDTH, HECO_GAIN)

    def project(self, x: Tensor) -> Tensor:
        """Map ``[nodes, F]`` unit rows to ``[nodes, WIDTH]``."""
        return self.finish(self.linear(_ROW_LENGTH * x))

    def metapath_view(self, views: Mapping[str, Operator], h: Tensor) -> Tensor:
        """Encode the projected ``[nodes, WIDTH]`` features over normalised views.

        The attention cannot weigh views that it never saw, and the sparsest, which averages the
        least noise away, would drown the others. So all are then brought to one spread.
        """
        outputs = [self.convolve(name, view(h)) for name, view in views.items()]
        if views.keys() - self.convolve.names:
            outputs = [standardised(output) for output in outputs]
        return self.fuse_views(outputs)[0]

    def schema_view(self, source: Domain, h: Tensor) -> Tensor:
        """Encode each node from a fresh sample of its neighbours under each relation."""
        outputs = []
        for name, (node_type, matrix) in source.relations.items():
            drawn = sample_neighbours(matrix, _SAMPLED_NEIGHBOURS)
            table = self.tables[self.neighbour_types.index(node_type)]
            others = h if node_type == source.node_type else self.finish(table)
            outputs.append(
                self.attend(name, h, F.embedding(drawn.clamp(min=0), others), drawn >= 0)
            )
        return self.fuse_relations(outputs)[0]

    def objective(self, source: Domain) -> Objective:
        source.require_small(self.title)
        views, positives = convolutions(source), choose_positives(source, _POSITIVES)

        def loss() -> Tensor:
            h = self.project(source.unit_features)
            u, v = self.metapath_view(views, h), self.schema_view(source, h)
            return co_contrast(self.head(u), self.head(v), positives, _TEMPERATURE)

        return loss

    def embed(self, target: Domain) -> Tensor:
        return self.metapath_view(convolutions(target), self.project(target.unit_features))


def convolutions(domain: Domain) -> dict[str, Operator]:
    """Each view, symmetrically normalised."""
    return {name: to_operator(normalised(view)) for name, view in domain.views.items()}


def choose_positives(source: Domain, count: int) -> Tensor:
    """Each node and its closest meta-path neighbours: ``[nodes, count]``, padded with -1.

    Most scores tie. Ties are broken at random, since row order may give the classes away.
    """
    first, *others = map(row_normalise, source.views.values())
    scores, chosen = sum(others, first), []
    for start in range(0, source.num_nodes, _STRIP_ROWS):
        strip = torch.from_numpy(scores[start : start + _STRIP_ROWS].toarray()).double()
        strip *= torch.empty_like(strip).uniform_(1, 1 + _TIE_BREAK)
        strip.diagonal(start).fill_(torch.inf)
        values, nodes = strip.topk(min(count, source.num_nodes))
        chosen.append(nodes.where(values > 0, -1))
    return torch.cat(chosen)
