"""Temperature scaling on held-out labels, and how well probabilities match what happens."""

from typing import NamedTuple

import numpy as np
import pandas as pd
import torch
from scipy import optimize
from torch import Tensor
from torch.nn import functional as F

from hetero_experts.storage import storable

FEWEST_LABELS = 30
_MOST_CELLS = 2_000_000
_SMALLEST_SCALE, _LARGEST_WEIGHT = 0.02, 50.0
_BINS = 15


@storable("calibration")
class Calibration(NamedTuple):
    """The factor on a model's logits, which changes no decision and no ranking.

    Attributes:
        scale: One over the temperature.
        labels: How many held-out labels there were to choose it on.
    """

    scale: float = 1.0
    labels: int = 0

    @classmethod
    def fit(cls, logits: Tensor, truth: np.ndarray, *, independent: bool = False) -> "Calibration":
        """Choose the scale with the highest likelihood, unless the labels are too few.

        Args:
            logits: ``[labels, classes]``, from a model that did not learn from these labels.
            truth: Their boolean classes.
            independent: Whether each column is a yes or no of its own.
        """
        if len(truth) < FEWEST_LABELS:
            return cls(1.0, len(truth))
        (scale,), _ = fit_weights([logits], truth, independent=independent)
        return cls(scale, len(truth))

    @property
    def done(self) -> bool:
        return self.labels >= FEWEST_LABELS

    def __str__(self) -> str:
        if self.done:
            return f"Probabilities are calibrated on {self.labels:,} held-out labels."
        return f"Probabilities are not calibrated: that takes {FEWEST_LABELS} held-out labels."


def fit_weights(
    terms: list[Tensor], truth: np.ndarray, *, independent: bool = False
) -> tuple[list[float], float]:
    """Weigh some logits, and perhaps further terms, so that their sum makes the truth likeliest.

    As in Platt's method the truth is slightly blurred, or labels without a single miss would
    drive every probability to 1.

    Returns:
        The weights, and the log-likelihood of the labels.
    """
    every = slice(None, None, truth.size // _MOST_CELLS + 1)
    stacked = torch.stack([term[every] for term in terms], -1).double()
    target = torch.from_numpy(truth[every].astype(np.float64))
    if independent:
        target = target.lerp(1 - target, 1 / (target.numel() + 2))
    else:
        target = target.lerp((1 - target) / (target.shape[1] - 1), 1 / (len(target) + 2))
    measure = F.binary_cross_entropy_with_logits if independent else F.cross_entropy

    @torch.enable_grad()
    def loss(values: np.ndarray) -> tuple[float, np.ndarray]:
        weights = torch.tensor(values, requires_grad=True)
        total = measure(stacked @ weights, target, reduction="sum")
        return total.item(), torch.autograd.grad(total, weights)[0].numpy()

    bounds = [(_SMALLEST_SCALE, _LARGEST_WEIGHT)] + [(0, _LARGEST_WEIGHT)] * (len(terms) - 1)
    best = optimize.minimize(loss, np.eye(len(terms))[0], jac=True, bounds=bounds)
    return best.x.tolist(), -float(best.fun)


def reliability(probabilities: np.ndarray, truth: np.ndarray, *, independent: bool) -> pd.DataFrame:
    """For each of 15 equal ranges: the mean ``probability``, how often it came true, and a count.

    The claims are each row's likeliest class or, if the columns are ``independent``, every cell.
    """
    if not independent:
        likeliest = np.arange(len(truth)), probabilities.argmax(1)
        probabilities, truth = probabilities[likeliest], truth[likeliest]
    claims = pd.DataFrame({"probability": probabilities.ravel(), "observed": truth.ravel()})
    ranges = claims.astype(float).groupby(np.ceil(claims["probability"] * _BINS).clip(lower=1))
    return ranges.mean().assign(count=ranges.size()).reset_index(drop=True)


def calibration_error(table: pd.DataFrame) -> float:
    """The expected calibration error of a :func:`reliability` table."""
    gaps = (table["probability"] - table["observed"]).abs()
    return float(np.average(gaps, weights=table["count"]))
