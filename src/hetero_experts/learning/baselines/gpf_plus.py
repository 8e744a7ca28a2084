"""GPF-plus (Fang et al., 2023): adds a mixture of learned vectors to each node's features."""

from functools import partial

from scipy import sparse
from torch import Tensor, nn

from hetero_experts.learning.baselines.dgi import Dgi
from hetero_experts.learning.baselines.domain import Domain
from hetero_experts.learning.baselines.matrices import block, to_operator
from hetero_experts.learning.baselines.tuning import Fit, MakeTuner, Schedule, Trials, Tuner
from hetero_experts.nn.baselines.layers import TrialClassifier
from hetero_experts.nn.baselines.operators import Operator
from hetero_experts.nn.baselines.prompts import BasisPrompt

_BASES = 10


class GpfPlus(Dgi):
    """The method leaves the encoder open, and this one is DGI's."""

    title = "GPF-plus"
    tuning = Schedule(1e-4)
    batched = False

    def tuners(self, target: Domain) -> MakeTuner:
        matrix, x = target.union, target.unit_features
        graph = to_operator(matrix)
        return partial(_FeaturePrompt, self.encode, matrix, graph, x, graph(x))


class _FeaturePrompt(Tuner):
    """``Ã(X + MP)`` is the stored ``ÃX`` plus ``(ÃM)P``, so only the mixtures M are averaged."""

    def __init__(
        self,
        encode: nn.Module,
        matrix: sparse.csr_array,
        graph: Operator,
        x: Tensor,
        averaged: Tensor,
        trials: Trials,
    ) -> None:
        super().__init__()
        self.encode, self.graph, self.x, self.averaged = encode, graph, x, averaged
        self.rows = trials.rows[0]
        columns, self.weights = block(matrix, self.rows)
        self.nearby = x[columns]
        self.prompt = BasisPrompt(x.shape[1], _BASES)
        self.classify = TrialClassifier(self._embed_all(), 1, trials.classes)

    def _embed(self, averaged: Tensor, mixtures: Tensor) -> Tensor:
        return self.encode(averaged + mixtures @ self.prompt.bases)

    def _embed_all(self) -> Tensor:
        return self._embed(self.averaged, self.graph(self.prompt.mixture(self.x)))

    def forward(self) -> Fit:
        mixtures = self.weights @ self.prompt.mixture(self.nearby)
        shots = self._embed(self.averaged[self.rows], mixtures)
        return Fit(self.classify(shots), self.classify.prior())

    def predict(self) -> Tensor:
        return self.classify(self._embed_all())
