"""Decisions from probabilities, and their scores."""

from typing import Literal

import numpy as np

Rule = Literal["one", "at least one", "any"]
"""How many classes a node has."""


def decide(probabilities: np.ndarray, rule: Rule = "one") -> np.ndarray:
    """Mark each node's likeliest class, all its classes above one half, or both."""
    likeliest = probabilities.argmax(axis=1)[:, None] == np.arange(probabilities.shape[1])
    likely = probabilities > 0.5
    return {"one": likeliest, "at least one": likeliest | likely, "any": likely}[rule]


def f1_scores(truth: np.ndarray, decisions: np.ndarray) -> dict[str, float]:
    """Macro- and Micro-F1 of two boolean ``[nodes, classes]`` arrays.

    As in scikit-learn, the macro average is over the classes that are true or predicted.
    """
    hits, totals = (truth & decisions).sum(0), truth.sum(0) + decisions.sum(0)
    present = totals > 0
    if not present.any():  # no class was true, and none predicted
        return {"macro_f1": 1.0, "micro_f1": 1.0}
    return {
        "macro_f1": float(np.mean(2 * hits[present] / totals[present])),
        "micro_f1": float(2 * hits.sum() / totals.sum()),
    }
