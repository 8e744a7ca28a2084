"""Decisions from probabilities, and their scores."""

import numpy as np


def decide(probabilities: np.ndarray, multilabel: bool) -> np.ndarray:
    """Mark each node's likeliest class and, if it can have several, all above one half."""
    likeliest = probabilities.argmax(axis=1)[:, None] == np.arange(probabilities.shape[1])
    return likeliest | (probabilities > 0.5) if multilabel else likeliest


def f1_scores(truth: np.ndarray, decisions: np.ndarray) -> dict[str, float]:
    """Macro- and Micro-F1 of two boolean ``[nodes, classes]`` arrays.

    As in scikit-learn, the macro average is over the classes that are true or predicted.
    """
    hits, totals = (truth & decisions).sum(0), truth.sum(0) + decisions.sum(0)
    present = totals > 0
    return {
        "macro_f1": float(np.mean(2 * hits[present] / totals[present])),
        "micro_f1": float(2 * hits.sum() / totals.sum()),
    }
