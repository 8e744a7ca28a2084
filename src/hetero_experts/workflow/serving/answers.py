"""What a served model takes and returns. All that does not depend on a request is done once."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np
import pandas as pd
from mlflow.exceptions import MlflowException
from mlflow.models import ModelSignature
from mlflow.types import ColSpec, DataType, ParamSchema, ParamSpec, Schema
from mlflow.types.schema import Array
from scipy import special

from hetero_experts.data.graphs.graph import Graph, as_graph
from hetero_experts.data.tasks.pairs import Pairs
from hetero_experts.errors import InputError
from hetero_experts.learning.hope.ranking import best_targets
from hetero_experts.learning.metrics.classification import confidence
from hetero_experts.workflow.estimators import LinkPredictor
from hetero_experts.workflow.estimators.base import Estimator, NodePredictor
from hetero_experts.workflow.evaluation.predictions import predicted_labels
from hetero_experts.workflow.serving.columns import IdColumn, plain, type_of


class Answers(ABC):
    """A model with its graph. It can describe itself at once, and answers after :meth:`prepare`."""

    @property
    @abstractmethod
    def signature(self) -> ModelSignature: ...

    @property
    @abstractmethod
    def example(self) -> pd.DataFrame:
        """A valid request."""

    @abstractmethod
    def check(self) -> None:
        """Refuse a graph that the model cannot be applied to."""

    @abstractmethod
    def prepare(self) -> None:
        """Do the work that all requests share."""

    @abstractmethod
    def _answer(self, request: pd.DataFrame, params: dict[str, Any]) -> pd.DataFrame: ...

    def predict(self, request: pd.DataFrame, params: dict[str, Any] | None = None) -> pd.DataFrame:
        """Answer a request. The server passes on the message of an MlflowException only."""
        try:
            return self._answer(request, params or {})
        except InputError as error:
            raise MlflowException.invalid_parameter_value(str(error)) from None


class NodeAnswers(Answers):
    """Looks nodes up in a table of all predictions."""

    def __init__(self, model: NodePredictor, graph: Graph) -> None:
        self._model, self._graph = model, graph
        self._id = IdColumn("id", graph, model.node_type)
        self._classes = plain(model.classes, "ifb")
        self._names = [f"probability_{name}" for name in self._classes]

    @property
    def signature(self) -> ModelSignature:
        label = type_of(self._classes)
        outputs = [
            ColSpec(self._id.type, "id"),
            ColSpec(label if self._model.rule == "one" else Array(label), "prediction"),
            ColSpec(DataType.double, "confidence"),
            ColSpec(DataType.boolean, "calibrated"),
            *(ColSpec(DataType.double, name) for name in self._names),
        ]
        return ModelSignature(Schema([ColSpec(self._id.type, "id")]), Schema([*outputs]))

    @property
    def example(self) -> pd.DataFrame:
        return pd.DataFrame({"id": self._id.ids[:1]})

    def check(self) -> None:
        self._model.predict_proba(self._graph, self._graph.ids[self._id.node_type][:1])

    def prepare(self) -> None:
        model = self._model
        values = model.predict_proba(self._graph).to_numpy(np.float64)
        by_class = pd.DataFrame(values, columns=self._classes)
        decisions = {
            "id": self._id.ids,
            "prediction": predicted_labels(by_class, model.rule, model.thresholds),
            "confidence": confidence(values, model.rule, model.thresholds),
            "calibrated": model.calibrated,
        }
        parts = [pd.DataFrame(decisions), by_class.set_axis(self._names, axis=1)]
        self._table = pd.concat(parts, axis=1)

    def _answer(self, request: pd.DataFrame, params: dict[str, Any]) -> pd.DataFrame:
        return self._table.take(self._id.rows(request)).reset_index(drop=True)


class LinkAnswers(Answers):
    """Scores pairs from every node's vector, or recommends targets if a request names none."""

    def __init__(self, model: LinkPredictor, graph: Graph) -> None:
        self._model, self._graph = model, graph
        self._source = IdColumn("source", graph, model.relation.source)
        self._target = IdColumn("target", graph, model.relation.target)

    @property
    def signature(self) -> ModelSignature:
        source, target = ColSpec(self._source.type, "source"), self._target.type
        outputs = [
            source,
            ColSpec(target, "target"),
            ColSpec(DataType.double, "probability"),
            ColSpec(DataType.long, "rank", required=False),
        ]
        return ModelSignature(
            Schema([source, ColSpec(target, "target", required=False)]),
            Schema([*outputs]),
            ParamSchema([ParamSpec("k", DataType.long, 10)]),
        )

    @property
    def example(self) -> pd.DataFrame:
        return pd.DataFrame({"source": self._source.ids[:1], "target": self._target.ids[:1]})

    def check(self) -> None:
        self._model._prepared(self._graph)

    def prepare(self) -> None:
        self._prepared = self._model._prepared(self._graph)
        ends = (np.arange(len(end.ids)) for end in (self._source, self._target))
        self._scorer = self._model.state.model.scorer(self._prepared, *ends)
        self._score(self.example)  # the scorer encodes its nodes when it is first used

    def _answer(self, request: pd.DataFrame, params: dict[str, Any]) -> pd.DataFrame:
        return self._score(request) if "target" in request else self._best(request, params["k"])

    def _score(self, request: pd.DataFrame) -> pd.DataFrame:
        sources, targets = self._source.rows(request), self._target.rows(request)
        if len(sources) != len(targets):
            raise InputError("Give as many targets as sources.")
        pairs = Pairs.of(sources, targets, true=True)
        channels = self._prepared.walks(pairs)
        logits = self._scorer.logits(pairs, channels).numpy()
        ends = {"source": self._source.ids[sources], "target": self._target.ids[targets]}
        return pd.DataFrame(ends | {"probability": special.expit(logits.astype(np.float64))})

    def _best(self, request: pd.DataFrame, k: int) -> pd.DataFrame:
        place = self._graph, self._model.relation, self._source.rows(request)
        table = best_targets(self._scorer, self._prepared, *place, k)
        return table.assign(**{n: plain(pd.Index(table[n]), "i") for n in ("source", "target")})


def answers_of(model: Estimator, graph: Graph) -> Answers:
    """Pair a fitted estimator with the graph that it is to answer about."""
    graph = as_graph(graph)
    if isinstance(model, NodePredictor):
        return NodeAnswers(model, graph)
    if isinstance(model, LinkPredictor):
        return LinkAnswers(model, graph)
    raise InputError(
        f"{type(model).__name__} makes no predictions. Serve a NodeClassifier, a "
        "FewShotClassifier or a LinkPredictor."
    )
