"""GraphLoRA (Yang et al., 2025): low-rank layers beside a frozen GAT, on matched features."""

from functools import partial
from itertools import cycle, pairwise
from typing import Any, NamedTuple

import numpy as np
import torch
from scipy import sparse
from torch import Tensor, nn

from hetero_experts.learning.baselines.base import Baseline, Objective
from hetero_experts.learning.baselines.domain import Domain, SourceSchema
from hetero_experts.learning.baselines.grace import Contrast
from hetero_experts.learning.baselines.matrices import thinned
from hetero_experts.learning.baselines.tuning import Fit, MakeTuner, Schedule, Trials, Tuner
from hetero_experts.learning.choe.experts import to_neighbourhoods
from hetero_experts.nn.attention import Neighbourhoods
from hetero_experts.nn.baselines import losses
from hetero_experts.nn.baselines.encoders import Gat
from hetero_experts.nn.baselines.layers import Linear, projection_head
from hetero_experts.nn.baselines.prompts import LowRankAttention, low_rank_branches

_WIDTHS = (512, 256)
_RANK = 32
_CONTRAST = Contrast(edge_drop=(0.4, 0.4), feature_drop=(0.1, 0.1), temperature=0.5)
_KIN_WEIGHT = 0.2
_RESTART = 0.05
# Beside the classification loss. The reference's 0.5, 1, 2 and 10 are all doubled.
_MATCHING, _CONTRASTING, _STRUCTURE = 2.0, 4.0, 20.0
_LOW_RANK_RATE = 1e-3  # of the learning rate
_SOURCE_ROWS, _BATCH_ROWS = 1024, 128
_SAMPLED_GRAPHS, _NEIGHBOURS = 8, 16


class _Target(NamedTuple):
    """The features, the union of the views, samples of that union, and its PageRank."""

    x: Tensor
    matrix: sparse.csr_array
    sampled: list[Neighbourhoods]
    ranks: Tensor


class GraphLora(Baseline):
    """Two graph attention layers, pre-trained as in GRACE on the union of the views."""

    title = "GraphLoRA"
    pretraining = Schedule(5e-4, epochs=200)
    tuning = Schedule(0.01, epochs=200)
    batched = False
    source_sample: Tensor

    def __init__(self, schema: SourceSchema) -> None:
        super().__init__(schema)
        self.encoder = Gat([schema.feature_dim, *_WIDTHS])
        self.head = projection_head(_WIDTHS[-1])
        self.register_buffer("source_sample", torch.zeros(_SOURCE_ROWS, schema.feature_dim))

    def objective(self, source: Domain) -> Objective:
        self.source_sample = source.features[torch.randint(source.num_nodes, (_SOURCE_ROWS,))]
        graphs = cycle(_sampled_graphs(source))

        def damage(rate: float) -> Neighbourhoods:
            return next(graphs).drop_edges(rate, torch.default_generator)

        return lambda: _CONTRAST.loss(self.encoder, self.head, damage, source.features)

    def tuners(self, target: Domain) -> MakeTuner:
        target.require_small(self.title)
        union, sampled = target.union, _sampled_graphs(target)
        shared = _Target(target.features, union, sampled, page_ranks(union))
        return partial(_LowRank, self, shared)


def _sampled_graphs(domain: Domain) -> list[Neighbourhoods]:
    samples = {str(n): thinned(domain.union, _NEIGHBOURS) for n in range(_SAMPLED_GRAPHS)}
    return to_neighbourhoods(samples)


def page_ranks(matrix: sparse.csr_array) -> Tensor:
    """Personalised PageRank on a normalised matrix, with zeros raised to the least other entry."""
    system = torch.from_numpy(matrix.toarray()).mul_(_RESTART - 1)
    system.diagonal().add_(1)
    ranks = torch.linalg.inv(system).mul_(_RESTART)
    least = float(np.min(ranks.numpy(), where=ranks.numpy() > 0, initial=1))
    return ranks.clamp_(min=max(least, torch.finfo(ranks.dtype).tiny))


class _LowRank(Tuner):
    """Each epoch takes one of the sampled graphs, the shots and a batch of other nodes."""

    def __init__(self, model: GraphLora, target: _Target, trials: Trials) -> None:
        super().__init__()
        self.model, self.target, self.graphs = model, target, cycle(target.sampled)
        self.rows, codes = trials.rows[0], trials.codes[0]
        self.kin = _KIN_WEIGHT * (codes[:, None] == codes).float().fill_diagonal_(0)
        self.edge_weight = len(target.x) ** 2 / target.matrix.nnz - 1
        widths = target.x.shape[1], *_WIDTHS
        self.project = Linear(widths[0], widths[0])
        self.added = nn.ModuleList(LowRankAttention(*pair, _RANK) for pair in pairwise(widths))
        self.classify = Linear(widths[-1], trials.classes)

    def groups(self, schedule: Schedule) -> list[dict[str, Any]]:
        slow = _LOW_RANK_RATE * schedule.learning_rate
        return [
            {"params": self.project.parameters(), "weight_decay": 0.02},
            {"params": self.classify.parameters(), "weight_decay": 0.004},
            {"params": self.added.parameters(), "weight_decay": 0.2, "lr": slow},
        ]

    def _run(self, graph: Neighbourhoods, x: Tensor, rows: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The logits of ``rows``, and their frozen and low-rank outputs."""
        layers: Any = self.model.encoder.layers, self.added
        frozen, added = low_rank_branches(layers[0], layers[1], graph, x, rows)
        return self.classify(frozen + added), frozen, added

    def forward(self) -> Fit:
        x, shots = self.project(self.target.x), len(self.rows)
        batch = torch.randperm(len(x))[:_BATCH_ROWS]
        rows = torch.cat([self.rows, batch[~torch.isin(batch, self.rows)]])
        logits, frozen, added = self._run(next(self.graphs), x, rows)

        weights = self.target.ranks[batch[:, None], batch].reciprocal().log1p()
        source = self.model.source_sample[torch.randperm(_SOURCE_ROWS)[:_BATCH_ROWS]]
        matching = losses.discrepancy(x[batch], source, weights / weights.mean(1, keepdim=True))
        contrast = losses.node_contrast(frozen, added, _CONTRAST.temperature, self.kin)
        edges = torch.from_numpy(self.target.matrix[rows.numpy()][:, rows.numpy()].toarray() > 0)
        structure = losses.structure(logits.softmax(1), edges.float(), self.edge_weight)
        penalty = _MATCHING * matching + _CONTRASTING * contrast + _STRUCTURE * structure
        return Fit(logits[None, :shots], penalty=penalty)

    def predict(self) -> Tensor:
        x = self.project(self.target.x)
        logits = [self._run(graph, x, torch.arange(len(x)))[0] for graph in self.target.sampled]
        return torch.stack(logits).mean(0, keepdim=True)
