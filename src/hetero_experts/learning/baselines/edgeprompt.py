"""EdgePrompt (Fu et al., 2025): adds a learned vector to every message of a frozen network."""

from functools import partial

import torch
from scipy import sparse
from torch import Tensor, nn
from torch.nn import functional as F

from hetero_experts.learning.baselines.base import Baseline, Objective
from hetero_experts.learning.baselines.domain import Domain, SourceSchema
from hetero_experts.learning.baselines.grace import convolution_objective
from hetero_experts.learning.baselines.matrices import block, to_operator
from hetero_experts.learning.baselines.tuning import Fit, MakeTuner, Schedule, Trials, Tuner
from hetero_experts.nn.baselines.encoders import Gcn
from hetero_experts.nn.baselines.layers import TrialClassifier, projection_head
from hetero_experts.nn.baselines.operators import Operator, Propagate
from hetero_experts.nn.initialisation import glorot

_WIDTH = 128


class EdgePrompt(Baseline):
    """Two graph convolutions on the union of the views, with one prompt for each."""

    title = "EdgePrompt"
    pretraining = Schedule(1e-3, epochs=200)
    tuning = Schedule(1e-3)
    batched = False

    def __init__(self, schema: SourceSchema) -> None:
        super().__init__(schema)
        self.encoder = Gcn([schema.feature_dim, _WIDTH, _WIDTH], dropout=0.5)
        self.head = projection_head(_WIDTH)

    def objective(self, source: Domain) -> Objective:
        return convolution_objective(self.encoder, self.head, source, source.features)

    def tuners(self, target: Domain) -> MakeTuner:
        matrix = target.union
        graph = to_operator(matrix)
        first = self.encoder.layers[0](graph(target.features))
        return partial(_MessagePrompt, self.encoder, matrix, graph, first)


class _MessagePrompt(Tuner):
    """A prompt adds itself, times the sum of a node's edge weights, to what the node receives.

    So the first layer's output before its activation, ``first``, is computed once.
    """

    def __init__(
        self, encoder: Gcn, matrix: sparse.csr_array, graph: Operator, first: Tensor, trials: Trials
    ) -> None:
        super().__init__()
        self.layers, self.graph = encoder.layers, graph
        totals = graph(torch.ones(len(first), 1))
        columns, self.weights = block(matrix, trials.rows[0])
        self.everyone, self.nearby = (first, totals), (first[columns], totals[columns])
        self.prompts = nn.ParameterList(glorot(1, dim) for dim in encoder.widths[:-1])
        self.classify = TrialClassifier(self._embed(graph, *self.everyone), 1, trials.classes)

    def _embed(self, graph: Propagate, first: Tensor, totals: Tensor) -> Tensor:
        hidden = F.relu(torch.addmm(first, totals, self.prompts[0] @ self.layers[0].weight.T))
        return F.relu(
            self.layers[1](graph(hidden) + graph(torch.ones_like(totals)) * self.prompts[1])
        )

    def forward(self) -> Fit:
        shots = self._embed(self.weights.matmul, *self.nearby)
        return Fit(self.classify(shots), self.classify.prior())

    def predict(self) -> Tensor:
        return self.classify(self._embed(self.graph, *self.everyone))
