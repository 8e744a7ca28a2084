"""Labels as arrays, tied to the rows of one graph."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
import pandas as pd

from hetero_experts.data.graphs.graph import Graph
from hetero_experts.data.graphs.hashing import hash_ids
from hetero_experts.data.graphs.matrices import items_of, multi_hot
from hetero_experts.data.memory import check_memory
from hetero_experts.data.tasks.nodes import is_multilabel
from hetero_experts.errors import InputError, preview
from hetero_experts.progress import notify
from hetero_experts.storage import storable

NUM_FOLDS = 10
_FOLD_SEED = 2**32  # no split has this seed


class LabelSpace(Protocol):
    """Anything that fixes what the classes are."""

    @property
    def classes(self) -> pd.Index: ...

    @property
    def multilabel(self) -> bool: ...


@storable("targets")
@dataclass(frozen=True, eq=False)
class Targets:
    """The labels of some nodes of one type.

    Attributes:
        classes: The user's classes, sorted.
        rows: The labelled nodes' rows.
        indicators: Whether each has each class, as boolean ``[rows, classes]``.
        folds: Each one's fold, which depends on nothing but its id.
        multilabel: Whether a node can have several classes.
        num_nodes: How many nodes the type has in all.
        node_folds: The fold of each of those.
    """

    classes: pd.Index
    rows: np.ndarray
    indicators: np.ndarray
    folds: np.ndarray
    multilabel: bool
    num_nodes: int
    node_folds: np.ndarray | None = None

    @property
    def allows_none(self) -> bool:
        """Whether some node is known to have no class at all."""
        return not self.indicators.any(axis=1).all()

    def summary(self) -> pd.DataFrame:
        return pd.DataFrame({"class": self.classes, "nodes": self.indicators.sum(0)})


def clean_labels(labels: pd.Series, argument: str = "labels") -> pd.Series:
    """Check labels that the user gave, and drop the missing ones."""
    if not isinstance(labels, pd.Series):
        raise InputError(f"Give {argument} as a pandas Series from node id to class.")
    labels = labels.dropna()
    if isinstance(labels.dtype, pd.CategoricalDtype):
        labels = labels.astype(labels.cat.categories.dtype)
    if labels.empty:
        raise InputError("There are no labels to learn from.")
    if not labels.index.is_unique:
        repeated = preview(map(repr, labels.index[labels.index.duplicated()].unique()))
        raise InputError(f"The labels repeat the id {repeated}. Give several classes as one list.")
    if is_multilabel(labels):
        return labels.map(lambda cell: list(cell) if pd.api.types.is_list_like(cell) else [cell])
    return labels.infer_objects()


def classes_of(labels: pd.Series) -> pd.Index:
    """The classes that occur, sorted."""
    classes = pd.Index(labels.explode().dropna().unique()).infer_objects()
    if classes.dtype == object and len(classes):
        raise InputError(f"Classes must be all numbers or all text: {preview(map(repr, classes))}.")
    return classes.sort_values()


def indicators_of(labels: pd.Series, classes: pd.Index) -> np.ndarray:
    """Mark each node's classes in a boolean ``[nodes, classes]`` array, ignoring unknown ones."""
    return multi_hot(items_of(labels).infer_objects(), classes, len(labels)).astype(bool).toarray()


def encode_labels(
    graph: Graph, node_type: str, labels: pd.Series, like: LabelSpace | None = None
) -> Targets:
    """Tie labels to a graph's rows, with their own classes or those of ``like``."""
    classes = classes_of(labels) if like is None else like.classes
    multilabel = is_multilabel(labels) if like is None else like.multilabel
    # A probability of each class for each node, and the copy that is stored.
    size = 8 * len(graph.ids_of(node_type)) * len(classes)
    check_memory(size, f"Merge the {len(classes):,} classes, or leave out the rare ones")
    rows, indicators = graph.rows(node_type, labels.index), indicators_of(labels, classes)
    # A single label outside the classes says nothing that a classifier over them could learn.
    usable = np.flatnonzero(indicators.any(axis=1) | multilabel)
    order = usable[np.argsort(rows[usable])]
    ids, rows = graph.ids[node_type], rows[order]
    folds = (hash_ids(ids, _FOLD_SEED) % NUM_FOLDS).astype(np.int8)
    return Targets(classes, rows, indicators[order], folds[rows], multilabel, len(ids), folds)


def encode_training(
    graph: Graph, node_type: str, train: pd.Series, validation: pd.Series
) -> tuple[Targets, Targets]:
    """Encode the training labels, and the validation labels over the same classes."""
    if len(shared := train.index.intersection(validation.index)):
        raise InputError(f"The id {preview(map(repr, shared))} is in training and in validation.")
    training = encode_labels(graph, node_type, train)
    if len(training.classes) < (1 if training.multilabel else 2):
        found = preview(map(repr, training.classes)) or "none"
        raise InputError(f"The training labels need two classes or more, and have only {found}.")
    if training.classes.dtype.kind == "f" and len(training.classes) > max(20, len(train) / 2):
        raise InputError(
            f"{len(train):,} labels have {len(training.classes):,} values, so they measure rather "
            "than classify. Group them into classes, as pd.qcut does."
        )
    if len(unknown := classes_of(validation).difference(training.classes)):
        names, known = preview(map(repr, unknown)), preview(map(repr, training.classes))
        if len(unknown) == len(classes_of(validation)):
            raise InputError(f"Validation has the classes {names}, and training only {known}.")
        notify(f"No training label has the class {names}, so validation ignores it.")
    return training, encode_labels(graph, node_type, validation, like=training)
