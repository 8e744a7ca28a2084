"""HetGPT (Ma et al., 2024): feature prompts, class prompts and new attention around HeCo."""

from collections.abc import Mapping
from functools import partial

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from hetero_experts.learning.baselines.domain import Domain
from hetero_experts.learning.baselines.heco import WIDTH, Heco, convolutions
from hetero_experts.learning.baselines.matrices import (
    Block,
    block,
    normalised,
    thinned,
    to_operator,
)
from hetero_experts.learning.baselines.tuning import Fit, MakeTuner, Schedule, Trials, Tuner
from hetero_experts.nn.baselines.layers import Fusion, Linear, NeighbourAttention
from hetero_experts.nn.baselines.losses import orthogonality
from hetero_experts.nn.baselines.operators import Operator
from hetero_experts.nn.baselines.prompts import TokenPrompt, cosines, prototypes

_TOKENS = 5
_TEMPERATURE = 0.5
_ORTHOGONALITY = 0.01
_TUNING_NEIGHBOURS = 64
_STRIP_ROWS = 512

Views = Mapping[str, Operator]


class HetGpt(Heco):
    """Pre-trained exactly as HeCo is."""

    title = "HetGPT"
    tuning = Schedule(5e-3, epochs=200)
    batched = False

    def tuners(self, target: Domain) -> MakeTuner:
        views = convolutions(target)
        sampled = {
            name: to_operator(thinned(normalised(view), _TUNING_NEIGHBOURS))
            for name, view in target.views.items()
        }
        frozen = self.metapath_view(views, self.project(target.unit_features))
        return partial(_MultiView, self, target, views, sampled, frozen)


class _MultiView(Tuner):
    """While tuning, the frozen encoder runs on ``sampled`` views, and attention on the shots."""

    def __init__(
        self,
        encoder: Heco,
        target: Domain,
        views: Views,
        sampled: Views,
        frozen: Tensor,
        trials: Trials,
    ) -> None:
        super().__init__()
        self.encoder, self.target, self.views, self.sampled = encoder, target, views, sampled
        self.rows = trials.rows[0]
        self.neighbour_types = [links.node_type for links in target.relations.values()]
        self.matrices = [links.matrix for links in target.relations.values()]
        self.matrices += target.views.values()
        self.blocks = self._cut(self.rows)

        self.types = list(dict.fromkeys([target.node_type, *self.neighbour_types]))
        self.prompts = nn.ModuleList(TokenPrompt(target.feature_dim, _TOKENS) for _ in self.types)
        self.attention = nn.ModuleList(NeighbourAttention(WIDTH) for _ in self.matrices)
        self.fuse_relations, self.fuse_views = Fusion(WIDTH), Fusion(WIDTH)
        self.combine, self.project = Linear(2 * WIDTH, WIDTH), Linear(WIDTH, WIDTH)
        self.classes = nn.Parameter(prototypes(frozen[self.rows], trials.codes[0], trials.classes))

    def _cut(self, rows: Tensor) -> list[Block]:
        return [block(matrix, rows) for matrix in self.matrices]

    def _encode(self, views: Views) -> Tensor:
        """The prompted embeddings of the classified nodes."""
        projected = self.encoder.project(self.prompts[0](self.target.unit_features))
        return self.encoder.metapath_view(views, projected)

    def _encode_neighbours(self, node_type: str, rows: Tensor) -> Tensor:
        x = self.prompts[self.types.index(node_type)](self.target.unit_features_of(node_type)[rows])
        return self.encoder.project(x)

    def _attend(self, h: Tensor, rows: Tensor, blocks: list[Block]) -> Tensor:
        """What ``rows`` receive over each relation and then each view: ``[all, rows, WIDTH]``."""
        senders = [partial(self._encode_neighbours, name) for name in self.neighbour_types]
        senders += [partial(h.index_select, 0)] * len(self.views)
        own, parts = h[rows], zip(self.attention, senders, blocks, strict=True)
        return torch.stack(
            [attend(own, take(b.columns), b.weights > 0) for attend, take, b in parts]
        )

    def _classify(self, received: Tensor, shots: Tensor | slice) -> Tensor:
        by_relation, by_view = received.tensor_split([len(self.neighbour_types)])
        fused = (
            self.fuse_relations(by_relation.unbind(), shots),
            self.fuse_views(by_view.unbind(), shots),
        )
        z = F.elu(self.combine(torch.cat([part for part, _ in fused], 1)))
        return cosines(self.project(z), self.project(self.classes))[None] / _TEMPERATURE

    def forward(self) -> Fit:
        received = self._attend(self._encode(self.sampled), self.rows, self.blocks)
        penalty = _ORTHOGONALITY * orthogonality(self.classes)
        return Fit(self._classify(received, slice(None)), penalty=penalty)

    def predict(self) -> Tensor:
        h = self._encode(self.views)
        strips = torch.arange(len(h)).split(_STRIP_ROWS)
        received = torch.cat([self._attend(h, rows, self._cut(rows)) for rows in strips], 1)
        return self._classify(received, self.rows)
