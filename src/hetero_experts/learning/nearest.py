"""A vote of the labelled nodes whose measurements are nearest to a node's own.

A network draws smooth borders, and learns little of a class with three labels. Where a few numbers
such as coordinates place a node, its nearest labelled nodes know better, and their vote has no
parameter for any one class.
"""

from typing import NamedTuple

import numpy as np
import torch
from scipy import sparse, spatial
from torch import Tensor

from hetero_experts.data.targets import Targets
from hetero_experts.learning.calibration import FEWEST_LABELS, Calibration, fit_weights
from hetero_experts.storage import storable

NAME = "nearest labelled nodes"

_QUERIES, _REFERENCES, _STEPS = 512, 2048, 30
_MOST_COLUMNS = 8  # beyond these a tree searches no faster than comparing all pairs
_TOUCHING = 1e-6  # the squared distance within which nodes count as equally near
_DOUBT = 0.01  # the share of the vote that every class gets anyway
_LEAST_GAIN = 3.0  # in log-likelihood; a useless vote earns it by chance once in a hundred times


@storable("vote")
class Vote(NamedTuple):
    """Adds to a network's logits the logarithm of each class's share of the vote.

    Attributes:
        scales: What each measurement counts for in the distance.
        voters: How many of the nearest points vote.
        weight: The factor on the logarithms.
    """

    scales: np.ndarray
    voters: int
    weight: float = 1.0

    def logits(self, measures: np.ndarray, training: Targets, rows: np.ndarray) -> Tensor:
        """``[rows, classes]``. Votes fall with the squared distance; none is a node's own."""
        if not len(training.rows) or not len(rows):
            return torch.zeros(len(rows), len(training.classes))
        used = self.scales > 0
        queries, labelled = (
            measures[each][:, used] * self.scales[used] for each in (rows, training.rows)
        )
        # Nodes at one point vote together, so that row order breaks no tie.
        points, places = np.unique(labelled, axis=0, return_inverse=True)
        codes = training.indicators.argmax(1)
        shape = len(points), len(training.classes)
        counts = sparse.csr_array((np.ones(len(codes)), (places, codes)), shape)
        ranks = range(1, min(self.voters, len(points)) + 1)
        distances, nearest = spatial.KDTree(points).query(queries, ranks)
        weights = 1 / (distances**2 + _TOUCHING)
        starts = np.arange(len(rows) + 1) * len(ranks)
        ballots = sparse.csr_array(
            (weights.ravel(), nearest.ravel(), starts), (len(rows), shape[0])
        )
        votes = (ballots @ counts).toarray()
        own = np.flatnonzero(np.isin(rows, training.rows))
        votes[own, codes[np.searchsorted(training.rows, rows[own])]] -= weights[own, 0]
        shares = votes.clip(min=0) / votes.sum(1, keepdims=True).clip(min=1e-12)
        return self.weight * torch.from_numpy(np.log(shares + _DOUBT)).float()


def fit_vote(
    measures: np.ndarray, training: Targets, validation: Targets, logits: Tensor, voters: int
) -> tuple[Vote, Calibration] | None:
    """Learn the distance on the training labels, and the vote's weight on the validation labels.

    Returns:
        The vote and the calibration of the network's validation ``logits`` beside it, unless the
        network does as well alone.
    """
    truth = validation.indicators
    if training.multilabel or not (voters and measures.size) or len(truth) < FEWEST_LABELS:
        return None
    vote = Vote(_learn_scales(measures[training.rows], training.indicators.argmax(1)), voters)
    terms = [logits, vote.logits(measures, training, validation.rows)]
    (scale, weight), likelihood = fit_weights(terms, truth)
    if likelihood < fit_weights([logits], truth)[1] + _LEAST_GAIN:
        return None
    return vote._replace(weight=weight), Calibration(scale, len(truth))


def _learn_scales(points: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """Neighbourhood components analysis with a diagonal metric, on a sample."""
    if points.shape[1] == 1:
        return np.ones(1)
    sample = torch.randperm(len(points))[:_REFERENCES]
    x, y = torch.from_numpy(points)[sample].double(), torch.from_numpy(codes)[sample]
    others = ~torch.eye(len(x[:_QUERIES]), len(x), dtype=torch.bool)
    alike = y[:_QUERIES, None] == y
    logs = torch.zeros(x.shape[1], dtype=x.dtype, requires_grad=True)
    optimiser = torch.optim.Adam([logs], 0.3, betas=(0.5, 0.9))
    for _ in range(_STEPS):
        z = x * (logs - logs.max()).exp()
        squares = z.square().sum(1)
        distances = squares[:_QUERIES, None] + squares - 2 * z[:_QUERIES] @ z.T
        weights = others / (distances + _TOUCHING).square()
        optimiser.zero_grad()
        (-((weights * alike).sum(1) / weights.sum(1) + _DOUBT).log().mean()).backward()
        optimiser.step()
    scales = (logs - logs.max()).exp().detach().numpy()
    scales[np.argsort(-scales)[_MOST_COLUMNS:]] = 0
    return scales
