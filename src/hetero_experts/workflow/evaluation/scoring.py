"""Scores predictions against held-out labels, always beside the majority-class baseline."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from hetero_experts.data.graphs.graph import Graph
from hetero_experts.data.tasks.nodes import NodeTask, Split
from hetero_experts.data.tasks.shots import Shots
from hetero_experts.data.tasks.targets import classes_of, encode_labels, indicators_of
from hetero_experts.learning.metrics.calibration import calibration_error, reliability
from hetero_experts.learning.metrics.classification import Rule, decide, f1_scores
from hetero_experts.storage import storable
from hetero_experts.workflow.evaluation import long_tail

MAJORITY = "majority class"
_LARGEST_CLASSES = 20


@storable("scores")
@dataclass(frozen=True, eq=False)
class Scores:
    """How well one method did.

    Attributes:
        table: For each ``model`` and ``split``: ``nodes``, ``macro_f1`` and ``micro_f1``, and
            with several trials their standard deviations. The method's test row comes first.
        classes: Each class's test nodes, precision, recall and F1.
        confusion: Test nodes by true (rows) and predicted class, for the largest classes.
        by_degree: For a supervised model, the test scores of each fifth of the nodes by degree.
        by_frequency: Likewise, of each fifth of the classes by their number of training labels.
        reliability: The test nodes' probabilities against the truth; of the first trial.
    """

    table: pd.DataFrame
    classes: pd.DataFrame
    confusion: pd.DataFrame
    by_degree: pd.DataFrame | None = None
    by_frequency: pd.DataFrame | None = None
    reliability: pd.DataFrame | None = None

    @property
    def metrics(self) -> dict[str, float]:
        """The table as flat names. Those without a prefix are the method's test scores."""
        metrics: dict[str, float] = {}
        for row in self.table.to_dict("records"):
            model, split, _ = row.pop("model"), row.pop("split"), row.pop("nodes")
            prefix = "majority_" if model == MAJORITY else "" if split == "test" else f"{split}_"
            metrics |= {prefix + name: value for name, value in row.items() if pd.notna(value)}
        for prefix, tail in {
            "low_degree_": self.by_degree,
            "rare_class_": self.by_frequency,
        }.items():
            if tail is not None and len(tail):
                metrics |= tail.filter(like="_f1").iloc[0].add_prefix(prefix).to_dict()
        if self.reliability is not None:
            metrics["calibration_error"] = calibration_error(self.reliability)
        return metrics

    def headline(self) -> pd.DataFrame:
        """The test scores as text."""
        return pd.DataFrame(
            {
                "Test scores": "  " * (row["model"] == MAJORITY) + row["model"],
                "Macro-F1": format_score(row, "macro_f1"),
                "Micro-F1": format_score(row, "micro_f1"),
                "nodes": f"{row['nodes']:,}",
            }
            for row in self.table.query("split == 'test'").to_dict("records")
        )

    def summary(self) -> pd.DataFrame:
        return self.table


def score_classifier(
    name: str,
    probabilities: pd.DataFrame,
    rule: Rule,
    split: Split,
    degrees: pd.Series,
    thresholds: np.ndarray | float = 0.5,
) -> Scores:
    """Score ids-by-classes probabilities. A class that training lacked counts against them."""
    classes = classes_of(pd.concat([split.train, split.validation, split.test]))
    decisions = pd.DataFrame(
        decide(probabilities.to_numpy(), rule, thresholds),
        probabilities.index,
        probabilities.columns,
    ).reindex(columns=classes, fill_value=False)

    def compare(labels: pd.Series) -> tuple[np.ndarray, np.ndarray]:
        return indicators_of(labels, classes), decisions.loc[labels.index].to_numpy()

    truth, predicted = compare(split.test)
    training = indicators_of(split.train, classes)
    majority = decide(training.mean(0, keepdims=True), rule)
    rows = [_row(name, "test", [(truth, predicted)])]
    rows.append(_row(MAJORITY, "test", [(truth, np.broadcast_to(majority, truth.shape))]))
    if len(split.validation):
        rows.append(_row(name, "validation", [compare(split.validation)]))
    by_class, confusion = _by_class(truth, predicted, classes)
    by_degree = long_tail.by_degree(degrees.loc[split.test.index].to_numpy(), truth, predicted)
    by_frequency = long_tail.by_frequency(training.sum(0), by_class)
    claims = probabilities.loc[split.test.index].reindex(columns=classes, fill_value=0).to_numpy()
    trust = reliability(claims, truth, independent=rule != "one")
    return Scores(pd.DataFrame(rows), by_class, confusion, by_degree, by_frequency, trust)


def score_trials(
    name: str,
    probabilities: Iterable[np.ndarray],
    graph: Graph,
    task: NodeTask,
    split: Split,
    shots: Shots,
) -> Scores:
    """Score each trial's ``[nodes, classes]`` probabilities on the test nodes but its shots.

    With drawn shots those are all labelled nodes, as in the paper. The split's ``validation`` nodes
    and the ``rest`` are also scored apart, so that settings can be chosen on the one and reported
    on the other.
    """
    labels = task.labels[task.labels.isin(shots.classes)]
    targets = encode_labels(graph, task.node_type, labels)
    truth, parts = targets.indicators, shots.scored(task, split)
    ids = graph.ids[task.node_type][targets.rows]
    validates, tests = (parts[name].get_indexer(ids) >= 0 for name in ("validation", "test"))
    unseen = [~np.isin(targets.rows, rows) for rows in shots.rows]
    trials = (each[targets.rows] for each in probabilities)
    decisions = [decide(claims := next(trials)), *map(decide, trials)]
    majority = np.broadcast_to(decide(truth.mean(0, keepdims=True)), truth.shape)

    def row(model: str, split: str, predicted: list[np.ndarray], part: np.ndarray) -> dict:
        masks = [mask & part for mask in unseen]
        pairs = [(truth[m], each[m]) for each, m in zip(predicted, masks, strict=True) if m.any()]
        return _row(model, split, pairs) if pairs else {}

    rows = [
        row(name, "test", decisions, tests),
        row(MAJORITY, "test", [majority] * len(unseen), tests),
        row(name, "validation", decisions, validates),
        row(name, "rest", decisions, tests & ~validates),
    ]
    first = unseen[0] & tests
    first_trial = _by_class(truth[first], decisions[0][first], targets.classes)
    trust = reliability(claims[first], truth[first], independent=False)
    return Scores(pd.DataFrame(filter(None, rows)), *first_trial, reliability=trust)


def format_score(row: Mapping[str, Any], name: str) -> str:
    """Write a score, with its standard deviation if the row has one."""
    spread = row.get(f"{name}_std", np.nan)
    return f"{row[name]:.4f}" + ("" if pd.isna(spread) or spread < 5e-5 else f" ± {spread:.4f}")


def _row(model: str, split: str, trials: list[tuple[np.ndarray, np.ndarray]]) -> dict:
    scores = pd.DataFrame([f1_scores(*trial) for trial in trials])
    spread = scores.std().add_suffix("_std") if len(trials) > 1 else {}
    return {"model": model, "split": split, "nodes": len(trials[0][0]), **scores.mean(), **spread}


def _by_class(
    truth: np.ndarray, decisions: np.ndarray, classes: pd.Index
) -> tuple[pd.DataFrame, pd.DataFrame]:
    hits, actual, claimed = (truth & decisions).sum(0), truth.sum(0), decisions.sum(0)
    table = pd.DataFrame(
        {
            "class": classes,
            "nodes": actual,
            "precision": hits / claimed.clip(min=1),
            "recall": hits / actual.clip(min=1),
            "f1": 2 * hits / (actual + claimed).clip(min=1),
        }
    )
    largest = np.sort(np.argsort(-actual, kind="stable")[:_LARGEST_CLASSES])
    counts = truth[:, largest].T.astype(np.int64) @ decisions[:, largest]
    return table, pd.DataFrame(counts, classes[largest], classes[largest])
