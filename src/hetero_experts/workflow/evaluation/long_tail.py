"""Scores on poorly connected nodes and on rare classes, where HOPE claims its gains."""

import numpy as np
import pandas as pd

from hetero_experts.learning.metrics.classification import f1_scores

_GROUPS = 5


def by_degree(degree: np.ndarray, truth: np.ndarray, decisions: np.ndarray) -> pd.DataFrame:
    """Score each fifth of the nodes, from the lowest degree up."""
    return pd.DataFrame(
        {"degree": name, "nodes": members.sum(), **f1_scores(truth[members], decisions[members])}
        for name, members in fifths(degree)
    )


def by_frequency(training_counts: np.ndarray, classes: pd.DataFrame) -> pd.DataFrame:
    """Average the F1 of each fifth of the tested classes, from the fewest training labels up."""
    tested = classes["nodes"].to_numpy() > 0
    scores = classes["f1"].to_numpy()[tested]
    return pd.DataFrame(
        {"training labels": name, "classes": members.sum(), "macro_f1": scores[members].mean()}
        for name, members in fifths(training_counts[tested])
    )


def fifths(values: np.ndarray) -> list[tuple[str, np.ndarray]]:
    """Name and mark up to five groups of about one size. Equal values stay together."""
    smaller = np.searchsorted(np.sort(values), values)
    group = smaller * _GROUPS // max(len(values), 1)
    groups = []
    for members in (group == each for each in np.unique(group)):
        low, high = values[members].min(), values[members].max()
        groups.append((f"{low:,}" if low == high else f"{low:,} to {high:,}", members))
    return groups
