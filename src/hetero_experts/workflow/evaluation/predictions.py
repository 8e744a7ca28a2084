"""Predictions under the user's ids and classes."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from hetero_experts.learning.metrics.classification import Rule, confidence, decide


def predicted_labels(
    probabilities: pd.DataFrame, rule: Rule, thresholds: np.ndarray | float = 0.5
) -> pd.Series:
    """Turn ids-by-classes probabilities into each id's class, or its list of classes."""
    classes, decisions = probabilities.columns, decide(probabilities.to_numpy(), rule, thresholds)
    if rule != "one":
        names = classes.to_numpy(object)
        lists = [names[row].tolist() for row in decisions]
        return pd.Series(lists, probabilities.index, dtype=object, name="prediction")
    return pd.Series(classes[decisions.argmax(1)], probabilities.index, name="prediction")


def prediction_table(
    probabilities: pd.DataFrame,
    rule: Rule,
    parts: Mapping[str, pd.Index],
    thresholds: np.ndarray | float = 0.5,
) -> pd.DataFrame:
    """One row per node: ``id``, ``prediction``, ``confidence`` and ``split``.

    Args:
        probabilities: Ids by classes.
        rule: How many classes a node has.
        parts: The ids in each part of the split. A later part wins; the rest is ``unlabelled``.
        thresholds: With several classes, the probability above which each is predicted.
    """
    table = predicted_labels(probabilities, rule, thresholds).to_frame()
    table["confidence"] = confidence(probabilities.to_numpy(), rule, thresholds)
    table["split"] = "unlabelled"
    for name, ids in parts.items():
        table.loc[ids.get_indexer(table.index) >= 0, "split"] = name
    return table.rename_axis("id").reset_index()
