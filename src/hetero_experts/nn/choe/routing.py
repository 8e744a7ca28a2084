"""Structure-aware routing with load balancing (equations 11 to 18).

Routing sees no label and the experts are frozen, so a target graph is routed once, and every
few-shot trial shares the result. Features are ``[views, nodes, width]``, and routing weights
``[views, layers, experts]``.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import torch
from torch import Tensor

from hetero_experts.nn.attention import Neighbourhoods
from hetero_experts.nn.choe.walk import Walk

View = Neighbourhoods | Walk

_EPSILON = 1e-8
_SETTLED = 1e-4
_MAX_PASSES = 10


class Routable(Protocol):
    """Experts of any kind."""

    num_experts: int
    num_layers: int

    def outputs(self, layer: int, view: Any, x: Tensor) -> Tensor:
        """Equation 11 for every expert of a layer: ``[experts, nodes, width]``."""


@dataclass
class Averaging:
    """The control without experts: each layer keeps a share of a node and averages the rest."""

    num_layers: int
    kept: float
    num_experts: int = 1

    def outputs(self, layer: int, view: View, x: Tensor) -> Tensor:
        means = view.aggregate(x) / view.aggregate(x.new_ones(len(x), 1))
        return means.lerp_(x, self.kept)[None]


def expert_score(view: View, hidden: Tensor, temperature: float) -> Tensor:
    """Equations 13 and 14: how much more alike an expert makes linked nodes than other pairs.

    The paper samples pairs. This is the exact mean over all of them, at the cost of one sparse
    product with ``hidden``, which is ``[nodes, dim]``. A walk weighs pairs by their chances.
    """
    linked = (hidden * view.aggregate(hidden)).sum(dtype=torch.float64)
    everything = hidden.sum(0, dtype=torch.float64).square().sum()
    num_unlinked = view.num_nodes**2 - view.num_edges
    positive = linked / view.num_edges
    negative = (everything - linked) / num_unlinked if num_unlinked else positive
    return torch.sigmoid((positive - negative) / temperature).to(hidden.dtype)


def balanced_weights(scores: Tensor, load: Tensor, balance: float, sharpness: float = 1) -> Tensor:
    """Equations 15 to 17: weights from ``[..., experts]`` scores and the ``[experts]`` counter.

    ``sharpness`` scales the argument of equation 17's softmax, which otherwise lies within 0 to 1.
    """
    relative_load = load / (load.mean() + _EPSILON)
    return (sharpness * scores * torch.exp(-balance * relative_load)).softmax(-1)


def settled_load(scores: Tensor, balance: float, epochs: int, sharpness: float = 1) -> Tensor:
    """Equation 18's counter after ``epochs`` epochs of fixed scores, over all views and layers."""
    load = scores.new_zeros(scores.shape[-1])
    for _ in range(epochs):
        load = load + balanced_weights(scores, load, balance, sharpness).sum((0, 1))
    return load


@torch.no_grad()
def fit_routing(
    experts: Routable,
    views: Sequence[View],
    features: Tensor,
    *,
    temperature: float,
    balance: float,
    epochs: int,
    sharpness: float = 1,
) -> tuple[Tensor, Tensor]:
    """Find the weights that the load counter settles on, and what :func:`route` makes with them.

    A layer's scores depend on the weights of the layers below, so passes over the graph
    alternate with runs of the counter until the weights stop moving.
    """

    def weigh(scores: Tensor) -> Tensor:
        return balanced_weights(scores, load, balance, sharpness)

    def score(view: View, outputs: Tensor) -> Tensor:
        return torch.stack([expert_score(view, each, temperature) for each in outputs])

    first_layers = list(_first_layers(experts, views, features))
    first_scores = list(map(score, views, first_layers))
    load = features.new_zeros(experts.num_experts)
    for _ in range(_MAX_PASSES):
        by_view = []
        for view, outputs, first in zip(views, first_layers, first_scores, strict=True):
            by_layer = [first]
            for layer in range(1, experts.num_layers):
                outputs = experts.outputs(layer, view, _mix(outputs, weigh(by_layer[-1])))
                by_layer.append(score(view, outputs))
            by_view.append(torch.stack(by_layer))
        scores = torch.stack(by_view)
        used = weigh(scores)
        load = settled_load(scores, balance, epochs, sharpness)
        weights = weigh(scores)
        if (weights - used).abs().max() < _SETTLED:
            break
    return weights, _finish(experts, views, first_layers, weights)


@torch.no_grad()
def route(experts: Routable, views: Sequence[View], features: Tensor, weights: Tensor) -> Tensor:
    """Equations 11 and 18 under given weights: the last layer's ``[nodes, views, width]``."""
    return _finish(experts, views, _first_layers(experts, views, features), weights)


def _first_layers(experts: Routable, views: Sequence[View], features: Tensor) -> Iterator[Tensor]:
    return (experts.outputs(0, view, x) for view, x in zip(views, features, strict=True))


def _finish(
    experts: Routable, views: Sequence[View], first_layers: Iterable[Tensor], weights: Tensor
) -> Tensor:
    routed = []
    for view, outputs, by_layer in zip(views, first_layers, weights, strict=True):
        hidden = _mix(outputs, by_layer[0])
        for layer in range(1, experts.num_layers):
            hidden = _mix(experts.outputs(layer, view, hidden), by_layer[layer])
        routed.append(hidden)
    return torch.stack(routed, dim=1)


def _mix(outputs: Tensor, weights: Tensor) -> Tensor:
    return torch.einsum("e,end->nd", weights, outputs)
