"""HGMAE (Tian et al., 2023): a HAN that restores masked attributes, edges and positions."""

from collections.abc import Mapping
from itertools import count

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from hetero_experts.config import EmbeddingSettings
from hetero_experts.learning.baselines.base import Objective, Probed
from hetero_experts.learning.baselines.domain import Domain, SourceSchema
from hetero_experts.learning.baselines.matrices import draw_neighbours, normalised, to_operator
from hetero_experts.learning.baselines.tuning import Schedule
from hetero_experts.learning.choe.experts import to_neighbourhoods
from hetero_experts.learning.embeddings.skip_gram import train_skip_gram
from hetero_experts.nn.attention import Neighbourhoods
from hetero_experts.nn.baselines.encoders import HanLayer
from hetero_experts.nn.baselines.layers import Linear
from hetero_experts.nn.baselines.losses import gram_cosines
from hetero_experts.nn.choe.losses import scaled_cosine_error

_WIDTH, _HEADS = 256, 4
_FIRST_MASK, _MASK_STEP, _LAST_MASK = 0.5, 0.005, 0.8
_UNCHANGED, _REPLACED = 0.3, 0.2
_EDGE_DROP = 0.7
_ATTRIBUTE_EXPONENT, _EDGE_EXPONENT = 1, 3
_POSITION_WEIGHT = 0.1
_POSITION_DIM, _WALK_NODES, _WINDOW, _WALK_EPOCHS = 64, 10, 3, 20

Graphs = Mapping[str, Neighbourhoods]


class Hgmae(Probed):
    """A HAN encoder of two layers and a HAN decoder of one."""

    title = "HGMAE"
    pretraining = Schedule(8e-4, epochs=200, patience=10)

    def __init__(self, schema: SourceSchema) -> None:
        super().__init__(schema)
        self.layers = nn.ModuleList(
            HanLayer(schema.views, width, _WIDTH, _HEADS, hidden=True)
            for width in (schema.feature_dim, _WIDTH)
        )
        self.decoder = HanLayer(schema.views, _WIDTH, schema.feature_dim, 1, hidden=False)
        self.mask_embedding = nn.Parameter(torch.zeros(schema.feature_dim))
        self.for_attributes, self.for_edges = Linear(_WIDTH, _WIDTH), Linear(_WIDTH, _WIDTH)
        self.for_positions = nn.Sequential(
            Linear(_WIDTH, _POSITION_DIM),
            nn.PReLU(),
            Linear(_POSITION_DIM, _POSITION_DIM),
            nn.PReLU(),
            Linear(_POSITION_DIM, _POSITION_DIM),
        )

    def encode(self, graphs: Graphs, x: Tensor) -> Tensor:
        """Map ``[nodes, F]`` features to embeddings."""
        for layer in self.layers:
            x, _ = layer(graphs, x)
        return x

    def mask(self, x: Tensor, share: float) -> tuple[Tensor, Tensor]:
        """Select a share of the nodes, and return their rows and the damaged features."""
        rows = torch.randperm(len(x))[: max(int(share * len(x)), 1)]
        changed = rows[int(_UNCHANGED * len(rows)) :]
        replaced, hidden = changed.tensor_split([int(_REPLACED * len(rows))])
        masked = x.clone()
        masked[replaced] = x[torch.randperm(len(x))[: len(replaced)]]
        masked[hidden] = self.mask_embedding
        return rows, masked

    def objective(self, source: Domain) -> Objective:
        x, graphs, positions = source.unit_features, _graphs(source), _positions(source)
        complete = [
            (to_operator(matrix), torch.from_numpy(matrix.power(2).sum(axis=1)).sqrt())
            for matrix in map(normalised, source.views.values())
        ]
        shares = count(_FIRST_MASK, _MASK_STEP)

        def node_loss() -> Tensor:
            rows, masked = self.mask(x, min(next(shares), _LAST_MASK))
            h = self.encode(graphs, masked)
            restored, _ = self.decoder(graphs, self.for_attributes(h).index_fill(0, rows, 0))
            attributes, places = (
                scaled_cosine_error(F.cosine_similarity(*pair), _ATTRIBUTE_EXPONENT)
                for pair in ((restored[rows], x[rows]), (self.for_positions(h), positions))
            )
            return attributes + _POSITION_WEIGHT * places

        def edge_loss() -> Tensor:
            kept = {n: g.drop_edges(_EDGE_DROP, torch.default_generator) for n, g in graphs.items()}
            z, weights = self.decoder(kept, self.for_edges(self.encode(kept, x)))
            errors = [scaled_cosine_error(gram_cosines(z, *a), _EDGE_EXPONENT) for a in complete]
            return weights @ torch.stack(errors)

        return lambda: node_loss() + edge_loss()

    def embed(self, target: Domain) -> Tensor:
        return self.encode(_graphs(target), target.unit_features)


def _graphs(domain: Domain) -> Graphs:
    return dict(zip(domain.views, to_neighbourhoods(domain.views), strict=True))


def _positions(source: Domain) -> Tensor:
    """The ``[nodes, dim]`` vectors of metapath2vec, whose walks here take a meta-path a step."""

    def walk(_: np.random.Generator) -> np.ndarray:
        walks = np.tile(np.arange(source.num_nodes), (len(source.views), _WALK_NODES, 1))
        for steps, view in zip(walks, source.views.values(), strict=True):
            for step in range(1, _WALK_NODES):
                steps[step] = draw_neighbours(view, steps[step - 1])
        return walks.swapaxes(1, 2).reshape(-1, _WALK_NODES)

    seed = int(torch.randint(2**31, ()))
    vectors = train_skip_gram(
        walk,
        source.num_nodes,
        EmbeddingSettings(embedding_dim=_POSITION_DIM, embedding_seed=seed),
        window=_WINDOW,
        group=4,
        default_epochs=_WALK_EPOCHS,
        title="Training HGMAE's positions",
    )
    return torch.from_numpy(vectors)
