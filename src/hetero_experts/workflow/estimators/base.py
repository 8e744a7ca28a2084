"""What all estimators share: settings from keywords, saving, and answering by id."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from os import PathLike
from pathlib import Path
from typing import Any, ClassVar, Generic, Protocol, Self, TypeVar

import numpy as np
import pandas as pd

from hetero_experts import storage
from hetero_experts.config import Settings
from hetero_experts.data.graphs.graph import Graph, as_graph
from hetero_experts.data.graphs.schema import Schema
from hetero_experts.errors import InputError, lookup
from hetero_experts.learning.metrics.calibration import Calibration
from hetero_experts.learning.metrics.classification import Rule
from hetero_experts.progress import notify
from hetero_experts.workflow.evaluation.predictions import predicted_labels

_FILE = "model.safetensors"

Folder = str | PathLike[str] | None


class Fitted(Protocol):
    """A storable result of ``fit``."""

    @property
    def settings(self) -> Settings: ...


class FittedOnGraph(Fitted, Protocol):
    """One that serves graphs of one schema."""

    @property
    def schema(self) -> Schema | None: ...

    @property
    def calibration(self) -> Calibration: ...


State = TypeVar("State", bound=Fitted)
Model = TypeVar("Model", bound=FittedOnGraph)
Prepared = TypeVar("Prepared")


class Estimator(Generic[State]):
    """Holds settings and, once fitted, a storable state."""

    _kinds: ClassVar[dict[str, type["Estimator"]]] = {}
    _kind: ClassVar[str]
    _state: State | None = None
    settings: Settings

    def __init_subclass__(cls, kind: str | None = None) -> None:
        super().__init_subclass__()
        if kind:
            cls._kind, cls._kinds[kind] = kind, cls

    @property
    def state(self) -> State:
        """All that ``fit`` learned."""
        if self._state is None:
            raise InputError(f"This {type(self).__name__} is not fitted. Call fit first.")
        return self._state

    def save(self, folder: str | PathLike[str]) -> None:
        """Store the fitted model in a folder, from which :func:`load_model` reads it."""
        storage.save(self.stored(), Path(folder) / _FILE)

    def stored(self) -> dict[str, Any]:
        """The content of a model's file."""
        return {"kind": self._kind, "state": self.state}

    @classmethod
    def from_state(cls, state: State) -> Self:
        """Return the fitted estimator that has this state."""
        estimator = cls.__new__(cls)
        estimator.settings, estimator._state = state.settings, state
        return estimator


def load_model(folder: str | PathLike[str]) -> Any:
    """Read the estimator that ``save`` stored in a folder."""
    stored = storage.load(Path(folder) / _FILE)
    return lookup(Estimator._kinds, stored["kind"], "kind of model").from_state(stored["state"])


class Predictor(Estimator[Model], ABC, Generic[Model, Prepared]):
    """Keeps what it has prepared of the last graph that it was asked about."""

    _last: tuple[str, Prepared] | None = None

    @property
    def calibrated(self) -> bool:
        """Whether there were enough held-out labels to calibrate the probabilities on."""
        return self.state.calibration.done

    def save_mlflow(self, graph: Graph, path: str | PathLike[str]) -> None:
        """Write an MLflow model that answers by id on this graph."""
        from hetero_experts.workflow import serving  # MLflow takes seconds to import

        serving.save_pyfunc(self, graph, path)

    def log_mlflow(
        self, graph: Graph, name: str = "model", registered_model_name: str | None = None
    ) -> str:
        """Log such a model to MLflow's active run, and return its URI."""
        from hetero_experts.workflow import serving

        return serving.log_pyfunc(self, graph, name, registered_model_name)

    def say_if_uncalibrated(self) -> Self:
        """Tell the user if the probabilities are not to be taken at their word."""
        if not self.calibrated:
            notify(f"{type(self).__name__}: {self.state.calibration}")
        return self

    def _keep(self, state: Model, last: tuple[str, Prepared] | None = None) -> Self:
        """End ``fit``."""
        self._state, self._last = state, last
        return self.say_if_uncalibrated()

    @abstractmethod
    def _prepare(self, graph: Graph) -> Prepared:
        """Do the work that does not depend on which nodes are asked for."""

    def _prepared(self, graph: Graph) -> Prepared:
        last, graph = self._last, as_graph(graph)
        if last is None or last[0] != graph.fingerprint:
            if self.state.schema:
                self.state.schema.check(graph)
            last = self._last = graph.fingerprint, self._prepare(graph)
        return last[1]


class NodePredictor(Predictor[Model, Prepared]):
    """Answers for nodes by id, on the graph it was fitted on or any with the same schema.

    An answer depends on the graph alone: not on which other ids are asked for, nor on row order.
    """

    @property
    @abstractmethod
    def node_type(self) -> str:
        """The type whose nodes are classified."""

    @property
    @abstractmethod
    def classes(self) -> pd.Index:
        """The classes, in the order of :meth:`predict_proba`'s columns."""

    @property
    @abstractmethod
    def training_ids(self) -> pd.Index:
        """The nodes whose labels it learned from."""

    @property
    def rule(self) -> Rule:
        """How many classes a node has."""
        return "one"

    @property
    def thresholds(self) -> np.ndarray | float:
        """With several labels, the probability above which each class is predicted."""
        return 0.5

    def predict(self, graph: Graph, ids: Iterable[object] | None = None) -> pd.Series:
        """Return each node's class, or its list of classes. ``ids=None`` means all nodes."""
        return predicted_labels(self.predict_proba(graph, ids), self.rule, self.thresholds)

    def predict_proba(self, graph: Graph, ids: Iterable[object] | None = None) -> pd.DataFrame:
        """Return probabilities, ids by classes."""
        prepared, rows, index = self._look_up(graph, ids)
        return pd.DataFrame(self._probabilities(prepared, rows), index, self.classes)

    def explain(self, graph: Graph, ids: Iterable[object] | None = None) -> pd.DataFrame:
        """Return how much each meta-path speaks for a node's likeliest class, ids by meta-paths."""
        prepared, rows, index = self._look_up(graph, ids)
        return self._contributions(prepared, rows).set_axis(index)

    @abstractmethod
    def _probabilities(self, prepared: Prepared, rows: np.ndarray) -> np.ndarray: ...

    @abstractmethod
    def _contributions(self, prepared: Prepared, rows: np.ndarray) -> pd.DataFrame: ...

    def _look_up(
        self, graph: Graph, ids: Iterable[object] | None
    ) -> tuple[Prepared, np.ndarray, pd.Index]:
        prepared, known = self._prepared(graph), graph.ids_of(self.node_type)
        rows = np.arange(len(known)) if ids is None else graph.rows(self.node_type, ids)
        return prepared, rows, known[rows].rename("id")
