"""GraphPrompt (Liu et al., 2023): compares neighbourhood sums, reweighted by one vector."""

from functools import partial, reduce
from operator import add

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from hetero_experts.learning.baselines.base import Baseline, Objective
from hetero_experts.learning.baselines.domain import Domain, SourceSchema
from hetero_experts.learning.baselines.matrices import Triples, normalised, to_operator
from hetero_experts.learning.baselines.tuning import Fit, MakeTuner, Schedule, Trials, Tuner
from hetero_experts.nn.baselines.encoders import Gin
from hetero_experts.nn.baselines.losses import link_preference
from hetero_experts.nn.baselines.operators import Operator
from hetero_experts.nn.baselines.prompts import cosines, prototypes
from hetero_experts.nn.initialisation import glorot


class GraphPrompt(Baseline):
    """A GIN of three layers on the union of the views."""

    title = "GraphPrompt"
    pretraining = Schedule(1e-3, epochs=200)
    tuning = Schedule(0.1, epochs=100, weight_decay=1e-5)

    def __init__(self, schema: SourceSchema) -> None:
        super().__init__(schema)
        self.encoder = Gin([schema.feature_dim, 32, 32, 32])

    def summarise(self, graph: Operator, x: Tensor) -> Tensor:
        """Sum the encodings within one hop of each node."""
        return graph(self.encoder(graph, x))

    def objective(self, source: Domain) -> Objective:
        graph, triples = _damped_union(source), Triples(source.union > 0)
        return lambda: link_preference(
            *F.embedding(triples.draw(), self.summarise(graph, source.features))
        )

    def tuners(self, target: Domain) -> MakeTuner:
        return partial(_Readout, self.summarise(_damped_union(target), target.features))


def _damped_union(domain: Domain) -> Operator:
    """Halfway between sums, which one dense view decides, and means, which forget degrees."""
    return to_operator(reduce(add, (normalised(view).sqrt() for view in domain.views.values())))


class _Readout(Tuner):
    """The prompt multiplies each term of a sum, so it multiplies the stored sum instead."""

    def __init__(self, summaries: Tensor, trials: Trials) -> None:
        super().__init__()
        self.summaries, self.shots = summaries, summaries[trials.rows]
        self.centres = prototypes(self.shots, trials.codes, trials.classes)
        self.prompt = nn.Parameter(glorot(1, summaries.shape[1]).data.repeat(len(self.shots), 1, 1))

    def forward(self) -> Fit:
        return Fit(cosines(self.prompt * self.shots, self.prompt * self.centres))

    def predict(self) -> Tensor:
        trials = zip(self.prompt, self.centres, strict=True)
        return torch.stack([cosines(p * self.summaries, p * centres) for p, centres in trials])
