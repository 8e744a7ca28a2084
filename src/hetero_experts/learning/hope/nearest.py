"""A vote of the labelled nodes whose measurements are nearest to a node's own.

A network draws smooth borders, and learns little of a class with three labels. Where a few numbers
such as coordinates place a node, its nearest labelled nodes know better, and their vote has no
parameter for any one class.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
import torch
from scipy import sparse, spatial
from torch import Tensor

from hetero_experts.data.graphs.matrices import adjacency
from hetero_experts.data.tasks.targets import Targets
from hetero_experts.learning.metrics.calibration import FEWEST_LABELS, fit_weights
from hetero_experts.learning.training.loop import step
from hetero_experts.storage import storable

NAME = "nearest labelled nodes"

_QUERIES, _REFERENCES, _STEPS = 512, 2048, 30
_MOST_COLUMNS = 8  # beyond these a tree searches no faster than comparing all pairs
_MATTERS = 0.05  # of the largest scale
_TOUCHING = 1e-6  # the squared distance within which nodes count as equally near
_DOUBT = 0.01  # the share of the vote that every class gets anyway
_LEAST_GAIN = 3.0  # in log-likelihood; a useless vote earns it by chance once in a hundred times


@storable("vote")
class Vote(NamedTuple):
    """Adds to a network's logits the logarithm of each class's share of the vote.

    A node with a blank in a measurement that matters neither votes nor is voted on.

    Attributes:
        scales: What each measurement counts for in the distance.
        points: The distinct places of the labelled nodes, so that row order breaks no tie.
        voters: By id, each labelled node's ``point`` and the position of its ``class``.
        nearest: How many points vote.
        weights: The factors on the network's logits and on the logarithms.
    """

    scales: np.ndarray
    points: np.ndarray
    voters: pd.DataFrame
    nearest: int
    weights: tuple[float, ...] = (1.0, 1.0)

    @classmethod
    def of(
        cls, labelled: pd.DataFrame, codes: np.ndarray, scales: np.ndarray, nearest: int
    ) -> "Vote":
        """Place some labelled nodes by their measurements."""
        known, places = _place(labelled, scales)
        points, positions = np.unique(places, axis=0, return_inverse=True)
        voters = pd.DataFrame({"point": positions, "class": codes[known]}, labelled.index[known])
        return cls(scales, points, voters, nearest)

    def apply(self, logits: Tensor, measures: pd.DataFrame) -> Tensor:
        """Revise some nodes' ``[nodes, classes]`` logits."""
        known, logs = self.poll(measures, logits.shape[1])
        revised = self.weights[0] * logits[known] + self.weights[1] * logs
        return logits.index_put((torch.from_numpy(known),), revised)

    def poll(self, measures: pd.DataFrame, num_classes: int) -> tuple[np.ndarray, Tensor]:
        """Mark the nodes that are voted on, and give their logarithms. No vote is a node's own."""
        known, places = _place(measures, self.scales)
        ranks = range(1, min(self.nearest, len(self.points)) + 1)
        distances, nearest = spatial.KDTree(self.points).query(places, ranks)
        weights, starts = 1 / (distances**2 + _TOUCHING), np.arange(len(places) + 1) * len(ranks)
        shape = len(places), len(self.points)
        ballots = sparse.csr_array((weights.ravel(), nearest.ravel(), starts), shape)
        point, code = self.voters.to_numpy().T
        votes = (ballots @ adjacency(point, code, (len(self.points), num_classes))).toarray()
        own = self.voters.index.get_indexer(measures.index[known])
        theirs = (weights * (nearest == point[own, None])).sum(1) * (own >= 0)
        votes[np.arange(len(own)), code[own]] -= theirs
        shares = votes.clip(min=0) / votes.sum(1, keepdims=True).clip(min=1e-12)
        return known, torch.from_numpy(np.log(shares + _DOUBT)).float()


def fit_vote(
    measures: pd.DataFrame, training: Targets, validation: Targets, logits: Tensor, nearest: int
) -> Vote | None:
    """Learn the distance on the training labels, and the weights on the validation labels.

    There is no vote if the network's validation ``logits`` do as well alone.
    """
    if training.multilabel or not (nearest and measures.size) or len(logits) < FEWEST_LABELS:
        return None
    labelled, codes = measures.iloc[training.rows], training.indicators.argmax(1)
    vote = Vote.of(labelled, codes, _learn_scales(labelled.fillna(0).to_numpy(), codes), nearest)
    if vote.voters.empty:
        return None
    known, logs = vote.poll(measures.iloc[validation.rows], len(training.classes))
    if known.sum() < FEWEST_LABELS:
        return None
    logits, truth = logits[known], validation.indicators[known]
    weights, likelihood = fit_weights([logits, logs], truth)
    helps = likelihood > fit_weights([logits], truth)[1] + _LEAST_GAIN
    return vote._replace(weights=tuple(weights)) if helps else None


def _place(measures: pd.DataFrame, scales: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Mark the nodes that have all measurements that matter, and scale theirs."""
    values = measures.to_numpy()
    known = ~np.isnan(values[:, scales > _MATTERS]).any(1)
    return known, np.nan_to_num(values[known] * scales)[:, scales > 0]


def _learn_scales(points: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """Neighbourhood components analysis with a diagonal metric, on a sample."""
    if points.shape[1] == 1:
        return np.ones(1)
    sample = torch.randperm(len(points))[:_REFERENCES]
    x, y = torch.tensor(points)[sample].double(), torch.from_numpy(codes)[sample]
    others = ~torch.eye(len(x[:_QUERIES]), len(x), dtype=torch.bool)
    alike = y[:_QUERIES, None] == y
    logs = torch.zeros(x.shape[1], dtype=x.dtype, requires_grad=True)
    optimiser = torch.optim.Adam([logs], 0.3, betas=(0.5, 0.9))
    for _ in range(_STEPS):
        z = x * (logs - logs.max()).exp()
        squares = z.square().sum(1)
        distances = squares[:_QUERIES, None] + squares - 2 * z[:_QUERIES] @ z.T
        weights = others / (distances + _TOUCHING).square()
        step(optimiser, -((weights * alike).sum(1) / weights.sum(1) + _DOUBT).log().mean())
    scales = (logs - logs.max()).exp().detach().numpy()
    scales[np.argsort(-scales)[_MOST_COLUMNS:]] = 0
    return scales
