"""HGPrompt (Yu et al., 2024): GraphPrompt over a typed graph, with a weight for each subgraph."""

from functools import partial

import numpy as np
import torch
from scipy import sparse
from torch import Tensor
from torch.nn import functional as F

from hetero_experts.data.metapaths.operators import row_normalise
from hetero_experts.learning.baselines.base import Baseline, Objective
from hetero_experts.learning.baselines.domain import Domain, SourceSchema
from hetero_experts.learning.baselines.matrices import Triples, block, normalised, to_operator
from hetero_experts.learning.baselines.tuning import Fit, MakeTuner, Schedule, Trials, Tuner
from hetero_experts.nn.baselines.encoders import Gcn
from hetero_experts.nn.baselines.layers import Linear, Matched
from hetero_experts.nn.baselines.losses import link_preference
from hetero_experts.nn.baselines.operators import Operator, Propagate
from hetero_experts.nn.baselines.prompts import cosines, prototypes
from hetero_experts.nn.initialisation import glorot

_WIDTH = 64
_SUBGRAPH_SWAY = 0.1


class HgPrompt(Baseline):
    """A projection for each type, and two graph convolutions on the graph without its types."""

    title = "HGPrompt"
    pretraining = Schedule(1e-3, epochs=300, patience=30, weight_decay=1e-6)
    tuning = Schedule(0.01, epochs=100, weight_decay=1e-6)
    batched = False

    def __init__(self, schema: SourceSchema) -> None:
        super().__init__(schema)
        self.project = Matched(schema.node_types, partial(Linear, schema.feature_dim, _WIDTH))
        self.encoder = Gcn([_WIDTH] * 3, dropout=0.5, signed=True)

    def encode(self, domain: Domain, graph: Operator) -> Tensor:
        """Embed the nodes of all types, in the order of ``domain.node_types``."""
        parts = [self.project(name, domain.unit_features_of(name)) for name in domain.node_types]
        return self.encoder(graph, torch.cat(parts))

    def objective(self, source: Domain) -> Objective:
        whole = _untyped(source)
        graph, sums, triples = to_operator(normalised(whole)), to_operator(whole), Triples(whole)
        return lambda: link_preference(
            *F.embedding(triples.draw(), sums(self.encode(source, graph)))
        )

    def tuners(self, target: Domain) -> MakeTuner:
        """The subgraphs are the whole graph, each relation and each view.

        Sums are divided by the root of their number of terms, or a dense view would decide alone.
        """
        whole = _untyped(target)
        subgraphs = [whole[: target.num_nodes]]
        subgraphs += [_widen(target, *links) for links in target.relations.values()]
        subgraphs += [_widen(target, target.node_type, view) for view in target.views.values()]
        stacked = row_normalise(sparse.vstack(subgraphs)).astype(np.float32, copy=False).sqrt()
        sizes = [len(target.graph.ids[name]) for name in target.node_types]
        by_type = self.encode(target, to_operator(normalised(whole))).split(sizes)
        h = torch.cat([part - part.mean(0) for part in by_type])
        return partial(_DualPrompt, h, stacked, to_operator(stacked), len(subgraphs))


def _widen(domain: Domain, node_type: str, matrix: sparse.csr_array) -> sparse.csr_array:
    """Give a matrix over the nodes of one type a column for every node of every type."""
    shapes = {name: (matrix.shape[0], len(domain.graph.ids[name])) for name in domain.node_types}
    parts = {name: sparse.csr_array(shape, dtype=bool) for name, shape in shapes.items()}
    return sparse.hstack(list((parts | {node_type: matrix}).values()), format="csr")


def _untyped(domain: Domain) -> sparse.csr_array:
    """All relations in one boolean matrix with self-loops."""
    graph, strips = domain.graph, []
    for name in domain.node_types:
        loops = _widen(domain, name, sparse.eye_array(len(graph.ids[name]), dtype=bool).tocsr())
        links = (_widen(domain, *each) for each in domain.relations_of(name).values())
        strips.append(sum(links, loops))
    return sparse.vstack(strips, format="csr")


class _DualPrompt(Tuner):
    """``matrix`` and ``graph`` hold the classified nodes' rows of ``count`` subgraphs in turn."""

    def __init__(
        self, h: Tensor, matrix: sparse.csr_array, graph: Operator, count: int, trials: Trials
    ) -> None:
        super().__init__()
        self.h, self.graph, self.trials = h, graph, trials
        rows = trials.rows + matrix.shape[0] // count * torch.arange(count)[:, None]
        columns, self.weights = block(matrix, rows.flatten())
        self.nearby = h[columns]
        self.feature_prompt, self.subgraph_prompt = glorot(1, h.shape[1]), glorot(1, count)

    def _summarise(self, graph: Propagate, h: Tensor) -> Tensor:
        weights = 1 + _SUBGRAPH_SWAY * F.normalize(self.subgraph_prompt)
        sums = graph(F.elu(self.feature_prompt * h))
        return (weights @ sums.reshape(weights.shape[1], -1)).view(1, -1, h.shape[1])

    def _compare(self, summaries: Tensor, shots: Tensor) -> Tensor:
        return cosines(summaries, prototypes(shots, self.trials.codes, self.trials.classes))

    def forward(self) -> Fit:
        shots = self._summarise(self.weights.matmul, self.nearby)
        return Fit(self._compare(shots, shots))

    def predict(self) -> Tensor:
        summaries = self._summarise(self.graph, self.h)
        return self._compare(summaries, summaries[:, self.trials.rows[0]])
