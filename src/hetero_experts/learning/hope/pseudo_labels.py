"""The nodes that a classifier learns from, and the pseudo-labels that self-training adds."""

from typing import NamedTuple

import numpy as np

from hetero_experts.config import HopeSettings
from hetero_experts.learning.metrics.classification import Rule, confidence, decide


class Examples(NamedTuple):
    """Nodes by their rows, their boolean ``[rows, classes]`` labels, and each one's weight."""

    rows: np.ndarray
    indicators: np.ndarray
    weights: np.ndarray

    def with_pseudo_labels(
        self, guesses: np.ndarray, rule: Rule, settings: HopeSettings
    ) -> "Examples":
        """Add the other nodes whose guesses are confident, weighted by ``γ`` times confidence."""
        certainty = confidence(guesses, rule)
        rows = np.setdiff1d(np.flatnonzero(certainty > settings.pseudo_threshold), self.rows)
        pseudo = rows, decide(guesses[rows], rule), settings.pseudo_weight * certainty[rows]
        return Examples(*map(np.concatenate, zip(self, pseudo, strict=True)))
