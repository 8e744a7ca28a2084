"""Supervised node classification with a backbone and a head."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from hetero_experts.config import Settings
from hetero_experts.data.channels.plan import ChannelPlan
from hetero_experts.data.graphs.graph import Graph, as_graph
from hetero_experts.data.graphs.schema import Schema
from hetero_experts.data.tasks.leakage import check_leakage
from hetero_experts.data.tasks.nodes import hold_out
from hetero_experts.data.tasks.targets import clean_labels, encode_labels, encode_training
from hetero_experts.learning.embeddings import Encoder
from hetero_experts.learning.hope.classifier import Classifier
from hetero_experts.learning.hope.inputs import Inputs, Prepared
from hetero_experts.learning.metrics.calibration import Calibration
from hetero_experts.learning.metrics.classification import Rule
from hetero_experts.progress import notify
from hetero_experts.storage import storable
from hetero_experts.workflow.estimators.base import Folder, NodePredictor
from hetero_experts.workflow.estimators.supervised import Supervised


@storable("node_classifier")
@dataclass(frozen=True, eq=False)
class HopeState:
    """A fitted :class:`NodeClassifier`. ``labels`` are the training labels that it propagates."""

    settings: Settings
    plan: ChannelPlan
    encoders: dict[str, Encoder]
    labels: pd.Series
    classifier: Classifier
    schema: Schema | None = None

    @property
    def calibration(self) -> Calibration:
        return self.classifier.calibration


class NodeClassifier(Supervised, NodePredictor[HopeState, Inputs], kind="node_classifier"):
    """Classifies nodes from many labels, with HOPE's head by default.

    It takes the arguments of :class:`Supervised`, and ``validation``, the share of the labels to
    hold out.
    """

    _task = "nodes"
    _split = ("validation",)

    def fit(
        self,
        graph: Graph,
        node_type: str,
        labels: pd.Series,
        validation: pd.Series | None = None,
        *,
        checkpoints: Folder = None,
    ) -> Self:
        """Learn from labelled nodes.

        Args:
            graph: The graph.
            node_type: The type whose nodes are labelled.
            labels: From id to class, or to a list of classes. Missing values are ignored.
            validation: Other nodes' labels, which select the epoch and calibrate. Without them, a
                share of ``labels`` is held out.
            checkpoints: A folder in which training keeps its state. If it is interrupted, the
                same call goes on from there.
        """
        settings, labels = self.settings, clean_labels(labels)
        if validation is None:
            labels, validation = hold_out(labels, settings.split.validation, settings.split.seed)
        else:
            validation = clean_labels(validation, "validation")
        training, held_out = encode_training(as_graph(graph), node_type, labels, validation)
        notify(*check_leakage(graph, node_type, labels))
        encoders, prepared, classifier = self._train(
            graph, [node_type], training, held_out, checkpoints
        )
        state = HopeState(settings, prepared.plan, encoders, labels, classifier, Schema.of(graph))
        return self._keep(state, (graph.fingerprint, classifier.inputs(prepared)))

    @property
    def node_type(self) -> str:
        return self.state.plan.node_type

    @property
    def classes(self) -> pd.Index:
        return self.state.classifier.classes

    @property
    def training_ids(self) -> pd.Index:
        return self.state.labels.index

    @property
    def rule(self) -> Rule:
        return self.state.classifier.rule

    @property
    def thresholds(self) -> np.ndarray | float:
        return self.state.classifier.thresholds

    @property
    def history(self) -> pd.DataFrame:
        """Each epoch's losses and validation scores."""
        return self.state.classifier.history

    def _prepare(self, graph: Graph) -> Inputs:
        state = self.state
        positions = graph.recognise(self.node_type, state.labels.index)
        present = state.labels.iloc[positions[positions >= 0]]
        training = encode_labels(graph, self.node_type, present, like=state.classifier)
        return state.classifier.inputs(Prepared.of(graph, state.plan, state.encoders, training))

    def _probabilities(self, prepared: Inputs, rows: np.ndarray) -> np.ndarray:
        return self.state.classifier.probabilities(prepared, rows)

    def _contributions(self, prepared: Inputs, rows: np.ndarray) -> pd.DataFrame:
        return self.state.classifier.contributions(prepared, rows)
