"""A control with no features and no training: label spreading (Zhou et al., 2003)."""

from functools import partial

import torch
from torch import Tensor
from torch.nn import functional as F

from hetero_experts.learning.baselines.base import Baseline, Objective
from hetero_experts.learning.baselines.domain import Domain
from hetero_experts.learning.baselines.matrices import to_operator
from hetero_experts.learning.baselines.tuning import Fit, MakeTuner, Schedule, Trials, Tuner
from hetero_experts.nn.baselines.operators import Operator

_STEPS = 50
_SPREAD = 0.9


class LabelPropagation(Baseline):
    """Spreads the shots' labels over the union of the views."""

    title = "Label propagation"
    pretraining = tuning = Schedule(0.0, epochs=0)

    def objective(self, source: Domain) -> Objective:
        return partial(torch.zeros, ())

    def tuners(self, target: Domain) -> MakeTuner:
        return partial(_Spreader, to_operator(target.union))


class _Spreader(Tuner):
    def __init__(self, graph: Operator, trials: Trials) -> None:
        super().__init__()
        self.graph, self.trials = graph, trials

    def forward(self) -> Fit:
        return Fit(self.predict().take_along_dim(self.trials.rows[..., None], 1))

    def predict(self) -> Tensor:
        rows, codes, classes = self.trials
        known = torch.zeros(self.graph.shape[0], len(rows), classes)
        known[rows, torch.arange(len(rows))[:, None]] = F.one_hot(codes, classes).float()
        scores = known
        for _ in range(_STEPS):
            scores = known.lerp(self.graph(scores.flatten(1)).view_as(known), _SPREAD)
        # A node that no label reaches finds all classes equally likely.
        return scores.transpose(0, 1).clamp(min=torch.finfo(scores.dtype).tiny).log()
