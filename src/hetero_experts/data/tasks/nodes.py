"""Tasks say what is to be learned on a graph. They own the labels and the splits.

Labels are a Series from id to class or, when a node can have several, to a list of classes.
"""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np
import pandas as pd

from hetero_experts.config import SplitSettings
from hetero_experts.data.graphs.hashing import hash_ids
from hetero_experts.data.tasks.past import Past
from hetero_experts.errors import InputError, lookup
from hetero_experts.storage import storable

TaskKind = Literal["single-label", "multi-label", "unlabelled", "link"]


@storable("split")
@dataclass(frozen=True, eq=False)
class Split:
    """Three disjoint sets of labels."""

    train: pd.Series
    validation: pd.Series
    test: pd.Series

    def summary(self) -> pd.DataFrame:
        """Count each class in each part."""
        counts = {name: labels.explode().value_counts() for name, labels in vars(self).items()}
        return pd.DataFrame(counts).fillna(0).astype(int).reset_index(names="class")


@storable("time_split")
@dataclass(frozen=True, eq=False)
class TimeSplit(Split):
    """A split under which only its task's ``past`` may be learned from."""


@storable("task")
@dataclass(frozen=True, eq=False)
class NodeTask:
    """Classify the nodes of one type or, without labels, pre-train on them.

    Attributes:
        node_type: The target type.
        labels: The label of every labelled node.
        fixed_splits: The data owners' splits by name. Each maps ``train``, ``test`` and
            perhaps ``validation`` to ids. One named ``official`` is used by default.
        past: If ``official`` goes by time, the graph as it was before the test period.
        binding: Whether few-shot trials, too, must keep to the split's parts.
    """

    node_type: str
    labels: pd.Series = field(default_factory=lambda: pd.Series(dtype=str))
    fixed_splits: dict[str, dict[str, pd.Index]] = field(default_factory=dict)
    past: Past | None = None
    binding: bool = False

    @property
    def kind(self) -> TaskKind:
        if self.labels.empty:
            return "unlabelled"
        return "multi-label" if is_multilabel(self.labels) else "single-label"

    @property
    def ends(self) -> tuple[str, ...]:
        """The types that a network encodes."""
        return (self.node_type,)

    def summary(self) -> pd.DataFrame:
        """Count each class."""
        return self.labels.explode().value_counts().rename_axis("class").reset_index(name="nodes")

    def split(self, settings: SplitSettings) -> Split:
        """Divide the labels as the data's owners do, or else at random within each class."""
        if self.kind == "unlabelled":
            raise InputError(f"No {self.node_type!r} has a label, so there is nothing to learn.")
        name = settings.name or ("official" if "official" in self.fixed_splits else "random")
        fixed = lookup({"random": {}, **self.fixed_splits}, name, "split")
        parts = {part: self.labels.loc[ids] for part, ids in fixed.items()}
        if "test" not in parts:
            parts["train"], parts["test"] = hold_out(self.labels, settings.test, settings.seed)
        if "validation" not in parts:
            parts["train"], parts["validation"] = hold_out(
                parts["train"], settings.validation, settings.seed
            )
        return (TimeSplit if self.past and name == "official" else Split)(**parts)


def is_multilabel(labels: pd.Series) -> bool:
    """Whether any node's label is a list of classes."""
    return labels.dtype == object and bool(labels.map(pd.api.types.is_list_like).any())


def hold_out(labels: pd.Series, share: float, seed: int) -> tuple[pd.Series, pd.Series]:
    """Return the labels kept and those held out, ``share`` of each class but never all of it.

    A node with several labels counts towards its rarest. Row order does not matter.
    """
    classes = _rarest_class(labels) if is_multilabel(labels) else labels
    lots = pd.Series(hash_ids(labels.index, seed)).groupby(classes.to_numpy(), dropna=False)
    sizes = lots.transform("size")
    held = (lots.rank(method="first") <= np.minimum((sizes * share).round(), sizes - 1)).to_numpy()
    return labels[~held], labels[held]


def _rarest_class(labels: pd.Series) -> pd.Series:
    pairs = labels.reset_index(drop=True).explode().astype(str).to_frame("name")
    pairs["size"] = pairs.groupby("name", dropna=False)["name"].transform("size")
    rarest = pairs.sort_values(["size", "name"])["name"]
    return rarest[~rarest.index.duplicated()].sort_index()
