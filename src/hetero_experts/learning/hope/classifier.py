"""A trained node classifier: its probabilities and its explanations."""

import math
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, repeat

import numpy as np
import pandas as pd
from torch import Tensor

from hetero_experts.config import HopeSettings
from hetero_experts.data.channels.propagation import propagate_labels
from hetero_experts.data.tasks.targets import Targets
from hetero_experts.learning.hope import nearest
from hetero_experts.learning.hope.inputs import INFERENCE_BATCH, Inputs, Prepared
from hetero_experts.learning.hope.isolated import Regression
from hetero_experts.learning.hope.network import Network
from hetero_experts.learning.hope.occlusion import without_each_path
from hetero_experts.learning.hope.registry import Layout, count_parameters
from hetero_experts.learning.metrics.calibration import Calibration
from hetero_experts.learning.metrics.classification import Rule
from hetero_experts.learning.training.weights import Weights, restore
from hetero_experts.storage import storable


@storable("classifier")
@dataclass(frozen=True, eq=False)
class Classifier:
    """A trained network.

    Attributes:
        settings: What it was built and trained with.
        widths: The width of each view's channel.
        classes: What its outputs stand for.
        rule: How many classes a node has.
        weights: Its parameters and buffers.
        history: Each epoch's losses and validation scores.
        layout: What its channels are.
        thresholds: With several labels, the probability above which each class is predicted.
        teacher: In self-training, the stage before, whose predictions it reads as labels.
        calibration: The factor on the network's logits.
        regression: Stands in for the network on nodes without edges, if it met few.
        vote: What the nearest labelled nodes add to them, where that helps.
    """

    settings: HopeSettings
    widths: dict[str, int]
    classes: pd.Index
    rule: Rule
    weights: Weights
    history: pd.DataFrame
    layout: Layout = field(default_factory=Layout)
    thresholds: np.ndarray | float = 0.5
    teacher: "Classifier | None" = None
    calibration: Calibration = field(default_factory=Calibration)
    vote: nearest.Vote | None = None
    regression: Regression | None = None

    @cached_property
    def network(self) -> Network:
        sizes = self.widths, self.layout, len(self.classes)
        return restore(lambda: Network(*sizes, self.settings), self.weights)

    @property
    def multilabel(self) -> bool:
        return self.rule != "one"

    @property
    def num_parameters(self) -> int:
        return count_parameters(self.network)

    def inputs(self, prepared: Prepared) -> Inputs:
        """The channels that the methods below take. They pass through every earlier stage."""
        teacher = self.teacher
        if teacher is None or not prepared.labels:
            return node_inputs(prepared, None)
        return node_inputs(prepared, teacher.probabilities(teacher.inputs(prepared)))

    def probabilities(self, inputs: Inputs, rows: np.ndarray | None = None) -> np.ndarray:
        """``[rows, classes]``, by default for all nodes."""
        rows = np.arange(len(inputs)) if rows is None else rows
        logits = self.logits(inputs, rows)
        for batch in logits.split(INFERENCE_BATCH):  # in place: there may be gigabytes of them
            batch.numpy()[:] = to_probabilities(batch, self.multilabel)
        return logits.numpy()

    def logits(self, inputs: Inputs, rows: np.ndarray) -> Tensor:
        """``[rows, classes]``."""
        return self._logits(inputs.with_hops(self.network, rows), rows)

    def contributions(
        self, inputs: Inputs, rows: np.ndarray, by_view: bool = False
    ) -> pd.DataFrame:
        """How far the log-odds of each node's likeliest class fall without each meta-path.

        Going ``by_view``, such as a subgraph or a hop, needs no further pass over the graph.
        """
        prepared, settled = inputs.prepared, inputs.with_hops(self.network, rows)
        whole = self._logits(settled, rows)
        likeliest = whole.argmax(1, keepdim=True)

        def fall(name: str, cut: Prepared) -> np.ndarray:
            rest = settled
            if cut is not prepared:
                rest = cut.inputs(inputs.node_type, inputs.labels).with_hops(self.network, rows)
            both = whole, self._logits(rest, rows, name)
            before, after = (log_odds(each, likeliest, self.multilabel) for each in both)
            return (before - after)[:, 0].numpy()

        views = zip(dict.fromkeys(settled.paths), repeat(prepared))
        cuts = views if by_view else without_each_path(prepared, Network.num_hops(self.settings))
        vote = [(nearest.NAME, prepared)] * (self.vote is not None)
        return pd.DataFrame({name: fall(name, cut) for name, cut in chain(cuts, vote)})

    def _logits(self, settled: Inputs, rows: np.ndarray, without: str | None = None) -> Tensor:
        logits = settled.outputs(self.network, rows, without).mul_(self.calibration.scale)
        if self.regression:
            self.regression.apply(logits, settled.prepared, rows, without == settled.node_type)
        if self.vote is None or without == nearest.NAME:
            return logits
        return self.vote.apply(logits, settled.prepared.measures.iloc[rows])

    def summary(self) -> pd.DataFrame:
        return self.network.summary()


def log_odds(logits: Tensor, chosen: Tensor, multilabel: bool) -> Tensor:
    """The log-odds of one ``[nodes, 1]`` class per node, from ``[nodes, classes]`` logits."""
    own = logits.gather(1, chosen)
    if multilabel or logits.shape[1] == 1:
        return own
    return own - logits.scatter(1, chosen, -math.inf).logsumexp(1, keepdim=True)


def node_inputs(prepared: Prepared, guesses: np.ndarray | None) -> Inputs:
    """The classified type's channels. A teacher's ``guesses`` stand in for unknown labels."""
    plan, labels = prepared.plan, prepared.labels
    if guesses is not None:
        assert isinstance(prepared.training, Targets)
        labels = propagate_labels(plan, prepared.operators, prepared.training, guesses)
    return prepared.inputs(plan.node_type, labels)


def to_probabilities(logits: Tensor, multilabel: bool) -> np.ndarray:
    """Of each class by itself, or of one among them."""
    return (logits.sigmoid() if multilabel else logits.softmax(1)).numpy()
