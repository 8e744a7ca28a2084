"""Classifies nodes without any edge, where the network has met too few of them to do so."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from hetero_experts.data.tasks.targets import Targets
from hetero_experts.learning.hope.inputs import Prepared
from hetero_experts.learning.metrics.calibration import FEWEST_LABELS
from hetero_experts.storage import storable

_MOST_NODES, _STEPS = 8192, 30


@storable("regression")
class Regression(NamedTuple):
    """A logistic regression on a node's own features.

    Attributes:
        centre: The training nodes' mean features.
        weights: ``[features, classes]``.
        bias: An isolated node's logits at the centre.
        prior: Those of one that has no features either.
    """

    centre: np.ndarray
    weights: np.ndarray
    bias: np.ndarray
    prior: np.ndarray

    def apply(self, logits: Tensor, prepared: Prepared, rows: np.ndarray, blank: bool) -> Tensor:
        """Replace the isolated nodes' logits. With ``blank``, their features hold the centre."""
        alone = isolated(prepared, rows)
        x = prepared.embeddings[prepared.plan.node_type][rows[alone]]
        own = (x - self.centre) @ self.weights * (not blank) + self.bias
        if not len(prepared.measures):  # or else a row of zeros is a node at every median
            own[~x.any(1)] = self.prior
        return logits.index_put_((torch.from_numpy(alone),), torch.from_numpy(own))


def isolated(prepared: Prepared, rows: np.ndarray) -> np.ndarray:
    """Mark the nodes from which the network can take no step, if it takes any."""
    own = [m.indptr for s, m in prepared.operators.items() if s.start == prepared.plan.node_type]
    if not own:
        return np.zeros(len(rows), dtype=bool)
    return np.all([starts[rows] == starts[rows + 1] for starts in own], axis=0)


def fit_regression(prepared: Prepared, training: Targets) -> Regression | None:
    """Fit to all kinds of nodes, with an offset for the isolated ones, unless those are many."""
    alone = isolated(prepared, training.rows)
    if alone.sum() >= FEWEST_LABELS:
        return None
    chosen = slice(None, None, len(alone) // _MOST_NODES + 1)
    features = prepared.embeddings[prepared.plan.node_type][training.rows[chosen]]
    centre = features.mean(0)
    x = torch.from_numpy(np.column_stack([features - centre, alone[chosen]]))
    truth = torch.from_numpy(training.indicators[chosen]).float()
    shares = (truth.sum(0) + 0.5) / (len(truth) + 1)
    prior = shares.logit() if training.multilabel else shares.log()
    weights, bias = x.new_zeros(x.shape[1], len(prior)), prior.clone()
    optimiser = torch.optim.LBFGS(
        [weights.requires_grad_(), bias.requires_grad_()],
        max_iter=_STEPS,
        line_search_fn="strong_wolfe",
    )
    entropy = F.binary_cross_entropy_with_logits if training.multilabel else F.cross_entropy

    def loss() -> Tensor:
        optimiser.zero_grad()
        value = entropy(x @ weights + bias, truth, reduction="sum") + weights.square().sum() / 2
        (value := value / len(x)).backward()
        return value.detach()

    optimiser.step(loss)
    found, offset = weights.detach().numpy()[:-1], weights.detach()[-1]
    return Regression(centre, found, (bias.detach() + offset).numpy(), (prior + offset).numpy())
