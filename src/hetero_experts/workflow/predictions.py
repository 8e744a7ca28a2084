"""Predictions under the user's ids and classes."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from hetero_experts.learning.metrics import Rule, decide


def predicted_labels(probabilities: pd.DataFrame, rule: Rule) -> pd.Series:
    """Turn ids-by-classes probabilities into each id's class, or its list of classes."""
    classes, decisions = probabilities.columns, decide(probabilities.to_numpy(), rule)
    if rule != "one":
        lists = [classes[row].tolist() for row in decisions]
        return pd.Series(lists, probabilities.index, dtype=object, name="prediction")
    return pd.Series(classes[decisions.argmax(1)], probabilities.index, name="prediction")


def prediction_table(
    probabilities: pd.DataFrame, rule: Rule, parts: Mapping[str, pd.Index]
) -> pd.DataFrame:
    """One row per node: ``id``, ``prediction``, ``confidence`` and ``split``.

    Args:
        probabilities: Ids by classes.
        rule: With several classes, the confidence is that of the least certain yes or no.
        parts: The ids in each part of the split. A later part wins; the rest is ``unlabelled``.
    """
    values = probabilities.to_numpy()
    if rule != "one":
        confidence = np.where(decide(values, rule), values, 1 - values).min(1)
    else:
        confidence = values.max(1)
    table = predicted_labels(probabilities, rule).to_frame()
    table["confidence"], table["split"] = confidence, "unlabelled"
    for name, ids in parts.items():
        table.loc[table.index.isin(ids), "split"] = name
    return table.rename_axis("id").reset_index()
