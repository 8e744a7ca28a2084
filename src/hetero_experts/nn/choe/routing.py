"""Structure-aware routing with load balancing (equations 11 to 18).

Routing sees no label and the experts are frozen, so a target graph is routed once, and every
few-shot trial shares the result. Routing weights are ``[views, layers, experts]``.
"""

from collections.abc import Sequence

import torch
from torch import Tensor

from hetero_experts.nn.attention import Neighbourhoods
from hetero_experts.nn.choe.experts import Experts

_EPSILON = 1e-8
_SETTLED = 1e-4
_MAX_PASSES = 10


def expert_score(view: Neighbourhoods, hidden: Tensor, temperature: float) -> Tensor:
    """Equations 13 and 14: how much more alike an expert makes linked nodes than other pairs.

    The paper samples pairs. This is the exact mean over all of them, at the cost of one sparse
    product with ``hidden``, which is ``[nodes, dim]``.
    """
    linked = (hidden * view.aggregate(hidden)).sum(dtype=torch.float64)
    everything = hidden.sum(0, dtype=torch.float64).square().sum()
    num_unlinked = view.num_nodes**2 - view.num_edges
    positive = linked / view.num_edges
    negative = (everything - linked) / num_unlinked if num_unlinked else positive
    return torch.sigmoid((positive - negative) / temperature).to(hidden.dtype)


def balanced_weights(scores: Tensor, load: Tensor, balance: float) -> Tensor:
    """Equations 15 to 17: weights from ``[..., experts]`` scores and the ``[experts]`` counter."""
    relative_load = load / (load.mean() + _EPSILON)
    return (scores * torch.exp(-balance * relative_load)).softmax(-1)


def settled_load(scores: Tensor, balance: float, epochs: int) -> Tensor:
    """Equation 18's counter after ``epochs`` epochs of fixed scores, over all views and layers."""
    load = scores.new_zeros(scores.shape[-1])
    for _ in range(epochs):
        load = load + balanced_weights(scores, load, balance).sum((0, 1))
    return load


@torch.no_grad()
def fit_routing(
    experts: Experts,
    views: Sequence[Neighbourhoods],
    features: Tensor,
    *,
    temperature: float,
    balance: float,
    epochs: int,
) -> Tensor:
    """Find the routing weights that the load counter settles on.

    A layer's scores depend on the weights of the layers below, so passes over the graph
    alternate with runs of the counter until the weights stop moving.
    """
    first_layers = [_expert_outputs(experts, 0, view, features) for view in views]
    load = features.new_zeros(experts.num_experts)
    for _ in range(_MAX_PASSES):
        by_view = []
        for view, outputs in zip(views, first_layers, strict=True):
            by_layer = [torch.stack([expert_score(view, each, temperature) for each in outputs])]
            for layer in range(1, experts.num_layers):
                mixed = _mix(outputs, balanced_weights(by_layer[-1], load, balance))
                outputs = _expert_outputs(experts, layer, view, mixed)
                by_layer.append(torch.stack([expert_score(view, h, temperature) for h in outputs]))
            by_view.append(torch.stack(by_layer))
        scores = torch.stack(by_view)
        used = balanced_weights(scores, load, balance)
        load = settled_load(scores, balance, epochs)
        weights = balanced_weights(scores, load, balance)
        if (weights - used).abs().max() < _SETTLED:
            break
    return weights


@torch.no_grad()
def route(
    experts: Experts, views: Sequence[Neighbourhoods], features: Tensor, weights: Tensor
) -> Tensor:
    """Equations 11 and 18 under given weights: the last layer's ``[nodes, views, hidden_dim]``."""
    routed = []
    for view, view_weights in zip(views, weights, strict=True):
        hidden = features
        for layer, layer_weights in enumerate(view_weights):
            hidden = _mix(_expert_outputs(experts, layer, view, hidden), layer_weights)
        routed.append(hidden)
    return torch.stack(routed, dim=1)


def _expert_outputs(experts: Experts, layer: int, view: Neighbourhoods, x: Tensor) -> Tensor:
    return torch.stack([experts(layer, index, view, x) for index in range(experts.num_experts)])


def _mix(outputs: Tensor, weights: Tensor) -> Tensor:
    return torch.einsum("e,end->nd", weights, outputs)
