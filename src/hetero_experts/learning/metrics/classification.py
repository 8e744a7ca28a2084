"""Decisions from probabilities, and their scores."""

from typing import Literal

import numpy as np

Rule = Literal["one", "at least one", "any"]
"""How many classes a node has."""

_LEVELS = (0.5, 0.45, 0.4, 0.35, 0.3, 0.25, 0.2)
_SLOPES = (0.0, 0.1, 0.2, 0.3, 0.4)


def decide(
    probabilities: np.ndarray, rule: Rule = "one", thresholds: np.ndarray | float = 0.5
) -> np.ndarray:
    """Mark each node's likeliest class, all its classes above their thresholds, or both."""
    likeliest = probabilities.argmax(axis=1)[:, None] == np.arange(probabilities.shape[1])
    likely = probabilities > thresholds
    return {"one": likeliest, "at least one": likeliest | likely, "any": likely}[rule]


def confidence(
    probabilities: np.ndarray, rule: Rule, thresholds: np.ndarray | float = 0.5
) -> np.ndarray:
    """The predicted class's probability or, with several, that of the least certain yes or no."""
    if rule == "one":
        return probabilities.max(1)
    decisions = decide(probabilities, rule, thresholds)
    return np.where(decisions, probabilities, 1 - probabilities).min(1)


def choose_thresholds(
    truth: np.ndarray, probabilities: np.ndarray, frequencies: np.ndarray, rule: Rule
) -> np.ndarray:
    """The thresholds with the highest sum of Macro- and Micro-F1.

    A rare class has too few validation labels for a threshold of its own. So all follow one curve,
    ``level * (frequency / highest frequency) ** slope``, and only its two numbers are chosen.
    """
    shares = frequencies / frequencies.max()
    curves = [level * shares**slope for slope in _SLOPES for level in _LEVELS]
    return max(curves, key=lambda c: sum(f1_scores(truth, decide(probabilities, rule, c)).values()))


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
