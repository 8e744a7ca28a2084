"""Node classification and link prediction behind one interface, for the pipelines' nodes."""

from dataclasses import dataclass, replace
from typing import Any, Protocol

import pandas as pd

from hetero_experts.config import SplitSettings
from hetero_experts.data.graphs.graph import Graph
from hetero_experts.data.metapaths.paths import degrees
from hetero_experts.data.tasks.dataset import Task
from hetero_experts.data.tasks.leakage import check_leakage
from hetero_experts.data.tasks.links import LinkSplit, LinkTask
from hetero_experts.data.tasks.nodes import NodeTask, Split, TimeSplit
from hetero_experts.data.tasks.pairs import Pairs
from hetero_experts.data.tasks.past import Past
from hetero_experts.data.tasks.targets import Targets, encode_labels, encode_training
from hetero_experts.errors import InputError
from hetero_experts.learning.embeddings import Encoder
from hetero_experts.learning.hope.classifier import Classifier
from hetero_experts.learning.hope.inputs import Prepared
from hetero_experts.learning.hope.link_model import LinkModel
from hetero_experts.learning.hope.training import Model
from hetero_experts.workflow.evaluation import findings, link_scoring, scoring
from hetero_experts.workflow.evaluation.predictions import prediction_table
from hetero_experts.workflow.overview.describe import overview
from hetero_experts.workflow.overview.display import Overview
from hetero_experts.workflow.overview.footprint import measure_channels

AnySplit = Split | LinkSplit
Encoders = dict[str, Encoder]


def split_task(graph: Graph, task: Task, settings: SplitSettings) -> AnySplit:
    """Divide the labels, or the edges, into three parts. Refuse a graph that holds the labels."""
    if isinstance(task, LinkTask):
        return task.split(graph, settings)
    split = task.split(settings)
    if split.test.empty:
        raise InputError(
            f"{len(task.labels)} labels leave none to test on. Label more nodes of each class, "
            "or raise split.test."
        )
    check_leakage(graph, task.node_type, split.train)
    return split


class Problem(Protocol):
    """A graph with its task and split. It alone knows the test labels."""

    def withhold(self) -> tuple[Graph, Any, Any]:
        """All that training ever receives: a graph, and training and validation labels."""

    def predict(self, model: Any, prepared: Prepared, encoders: Encoders) -> pd.DataFrame:
        """The probabilities of every target node's classes, or of every held-out pair."""

    def tabulate(self, model: Any, probabilities: pd.DataFrame) -> pd.DataFrame:
        """The predictions as users receive them."""

    def score(self, model: Any, probabilities: pd.DataFrame) -> Any:
        """The scores, beside a trivial baseline's and along the long tail."""


def problem_of(graph: Graph, task: Task, split: AnySplit) -> Problem:
    """The problem of this task's kind."""
    if isinstance(split, LinkSplit):
        return _Links(graph, split)
    assert isinstance(task, NodeTask)
    return _Nodes(graph, task.node_type, split, task.past if isinstance(split, TimeSplit) else None)


def inspect(model: Model, prepared: Prepared, scores: Any) -> findings.HopeFindings:
    """Measure which channels and experts a trained network uses."""
    if isinstance(model, LinkModel):
        found = findings.inspect_link_model(model, prepared, scores)
    else:
        found = findings.inspect_classifier(model, model.inputs(prepared), scores)
    return replace(found, channels=measure_channels(prepared))


def summarise(graph: Graph, task: Task, split: AnySplit) -> Overview:
    """The graph's overview, with the training labels."""
    return overview(graph, task.node_type, split.train if isinstance(split, Split) else None)


@dataclass(frozen=True, eq=False)
class _Nodes:
    graph: Graph
    node_type: str
    split: Split
    past: Past | None

    def withhold(self) -> tuple[Graph, Targets, Targets]:
        graph, split = self.past.of(self.graph) if self.past else self.graph, self.split
        return graph, *encode_training(graph, self.node_type, split.train, split.validation)

    def predict(self, model: Classifier, prepared: Prepared, encoders: Encoders) -> pd.DataFrame:
        if self.past:
            training = encode_labels(self.graph, self.node_type, self.split.train, like=model)
            prepared = Prepared.of(self.graph, prepared.plan, encoders, training)
        probabilities = model.probabilities(model.inputs(prepared))
        return pd.DataFrame(
            probabilities, self.graph.ids[self.node_type], model.classes, copy=False
        )

    def tabulate(self, model: Classifier, probabilities: pd.DataFrame) -> pd.DataFrame:
        parts = {name: labels.index for name, labels in vars(self.split).items()}
        return prediction_table(probabilities, model.rule, parts, model.thresholds)

    def score(self, model: Classifier, probabilities: pd.DataFrame) -> scoring.Scores:
        # Self-training learns from the test nodes' inputs, though never from their labels.
        name = _name(model) + ", transductive" * (model.teacher is not None)
        degree = degrees(self.graph, self.node_type)
        return scoring.score_classifier(
            name, probabilities, model.rule, self.split, degree, model.thresholds
        )


@dataclass(frozen=True, eq=False)
class _Links:
    graph: Graph
    split: LinkSplit

    def withhold(self) -> tuple[Graph, Pairs, Pairs]:
        return self.split.training_graph(self.graph), self.split.train, self.split.validation

    def predict(self, model: LinkModel, prepared: Prepared, encoders: Encoders) -> pd.DataFrame:
        # The edges that the network learned from return to the graph.
        pairs = Pairs.join(*link_scoring.held_out(self.split).values())
        graph = self.split.known_graph(self.graph)
        known = Prepared.of(graph, prepared.plan, encoders, pairs[:0])
        return link_scoring.pair_table(graph, self.split, model.logits(known, pairs))

    def tabulate(self, model: LinkModel, probabilities: pd.DataFrame) -> pd.DataFrame:
        return probabilities

    def score(self, model: LinkModel, probabilities: pd.DataFrame) -> link_scoring.LinkScores:
        known = self.split.known_graph(self.graph)
        return link_scoring.score_links(_name(model), probabilities, known, self.split)


def _name(model: Model) -> str:
    head = model.settings.head
    return f"{'HOPE' if head == 'hope' else f'{head} head'} on {model.settings.backbone}"
