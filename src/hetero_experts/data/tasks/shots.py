"""Few-shot trials: a handful of labelled nodes per class, drawn many times."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from hetero_experts.data.graphs.graph import Graph
from hetero_experts.data.graphs.hashing import hash_ids
from hetero_experts.data.tasks.nodes import NodeTask, Split, TaskKind, TimeSplit
from hetero_experts.data.tasks.targets import classes_of, encode_labels, encode_training
from hetero_experts.errors import UnsuitedError, preview
from hetero_experts.progress import notify
from hetero_experts.storage import storable


@storable("shots")
@dataclass(frozen=True, eq=False)
class Shots:
    """The labels that each trial may learn from, and no others.

    Attributes:
        classes: The classes that take part.
        rows: Each trial's labelled nodes, ``[trials, shots]``.
        codes: Their classes, as positions in ``classes``, ``[trials, shots]``.
        notes: Which classes were left out.
        of_split: Whether they are among a split's training labels, to be tested on its test nodes.
    """

    classes: pd.Index
    rows: np.ndarray
    codes: np.ndarray
    notes: tuple[str, ...] = ()
    of_split: bool = False

    def scored(self, task: NodeTask, split: Split) -> dict[str, pd.Index]:
        """The ``validation`` and ``test`` ids, of which a trial is scored on all but its shots."""
        parts = {
            "validation": split.validation,
            "test": split.test if self.of_split else task.labels,
        }
        return {name: labels.index[labels.isin(self.classes)] for name, labels in parts.items()}

    def summary(self) -> pd.DataFrame:
        return pd.DataFrame({"class": self.classes, "shots": np.bincount(self.codes[0])})


def few_shot_obstacle(kind: TaskKind, by_time: bool = False) -> str | None:
    """Why CHoE cannot take on a task of this kind, or one split by time, if it cannot."""
    if kind == "single-label" and by_time:
        return (
            "CHoE and its baselines need the whole graph to fit on, which a split by time "
            "withholds (split.name=random does not)."
        )
    if kind == "single-label":
        return None
    task = "link prediction" if kind == "link" else kind
    return f"CHoE needs one class per labelled node, and this task is {task}."


def given_shots(graph: Graph, node_type: str, labels: pd.Series) -> Shots:
    """One trial that learns from all of ``labels``, in an order that their ids decide."""
    targets, _ = encode_training(graph, node_type, labels, labels.iloc[:0])
    if targets.multilabel:
        raise UnsuitedError(few_shot_obstacle("multi-label"))
    order = np.argsort(hash_ids(graph.ids[node_type][targets.rows], 0))
    rows, codes = targets.rows[order], targets.indicators.argmax(1)[order]
    return Shots(targets.classes, rows[None], codes[None])


def choose_shots(
    graph: Graph, task: NodeTask, split: Split, protocol: str, shots: int, trials: int, seed: int
) -> Shots:
    """The trials of a protocol: ``draws``, or one on the training labels of the ``split``."""
    if obstacle := few_shot_obstacle(task.kind, isinstance(split, TimeSplit)):
        raise UnsuitedError(obstacle)
    if protocol == "draws" and task.binding:
        is_given = "validation" in task.fixed_splits["official"]
        labels = split.train if is_given else pd.concat([split.train, split.validation])
        drawn = draw_shots(graph, replace(task, labels=labels), shots, trials, seed)
        return replace(drawn, of_split=True)
    if protocol == "draws":
        return draw_shots(graph, task, shots, trials, seed)
    given = given_shots(graph, task.node_type, split.train)
    absent = classes_of(task.labels).difference(given.classes)
    return replace(given, notes=_leave_out("no training label", list(absent)), of_split=True)


def draw_shots(graph: Graph, task: NodeTask, shots: int, trials: int, seed: int) -> Shots:
    """Draw ``shots`` nodes of each class for each trial. One is left to test on, if need be.

    A trial's draw depends neither on row order nor on the number of trials.
    """
    ids = graph.ids_of(task.node_type)
    targets = encode_labels(graph, task.node_type, task.labels)
    sizes = pd.Series(targets.indicators.sum(0), targets.classes)
    fewest = shots + (not task.binding)
    large, small = sizes.index[sizes >= fewest], sizes[sizes < fewest]
    if len(large) < 2:
        raise UnsuitedError(
            f"CHoE needs two classes with {fewest} labelled nodes to draw {shots} from, and the "
            f"largest have {preview(sizes.nlargest(2))}. Lower choe.shots."
        )
    notes = _leave_out(
        f"under {fewest} nodes to draw from", [f"{name} ({n})" for name, n in small.items()]
    )

    order = np.argsort(hash_ids(ids[targets.rows], seed))
    members = [targets.rows[order][mask] for mask in targets.indicators[order].T[sizes >= fewest]]
    generators = [np.random.default_rng([seed, trial]) for trial in range(trials)]
    rows = [
        np.concatenate([generator.choice(nodes, shots, replace=False) for nodes in members])
        for generator in generators
    ]
    codes = np.tile(np.arange(len(large)).repeat(shots), (trials, 1))
    return Shots(large, np.array(rows), codes, notes)


def _leave_out(reason: str, classes: list) -> tuple[str, ...]:
    if not classes:
        return ()
    notify(note := f"CHoE leaves out the classes with {reason}: {preview(classes, 10)}.")
    return (note,)
