"""The network that scores a pair of nodes."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from hetero_experts.config import HopeSettings
from hetero_experts.learning.hope.network import Network
from hetero_experts.learning.hope.registry import Layout
from hetero_experts.nn.residual import LabelResidual
from hetero_experts.storage import storable

_VECTOR_WIDTH = 32


@storable("tower")
class Tower(NamedTuple):
    """The width of each of one type's channels, and what they are."""

    widths: dict[str, int]
    layout: Layout


class LinkNetwork(nn.Module):
    """A backbone and a head for each end's type, whose outputs meet in a dot product.

    A node has one vector as a source and another as a target, so that direction can matter
    within one type. The label residual adds what the pair's own channels say.

    Args:
        towers: The source type's channels and, if it is another, the target type's.
        pair_width: The total width of a pair's label channels; 0 if there are none.
        settings: Names the backbone and the head, and sizes them.
    """

    mean: Tensor
    scale: Tensor

    def __init__(self, towers: Sequence[Tower], pair_width: int, settings: HopeSettings) -> None:
        super().__init__()
        out_dim = 2 * _VECTOR_WIDTH // len(towers)
        self.towers: Any = nn.ModuleList(Network(*tower, out_dim, settings) for tower in towers)
        self.residual = LabelResidual(pair_width, settings.hidden_dim, 1) if pair_width else None
        self.register_buffer("mean", torch.zeros(pair_width))
        self.register_buffer("scale", torch.ones(pair_width))

    def fit_scaler(self, channels: Tensor) -> None:
        """Standardise the label channels by those of the training pairs."""
        self.mean.copy_(channels.mean(0))
        spread = (channels - self.mean).square().mean(0).sqrt()
        self.scale.copy_(1 / torch.where(spread > 1e-6, spread, 1))

    def forward(self, sources: Tensor, targets: Tensor, channels: Tensor) -> Tensor:
        """The towers' outputs for each pair's ends, and its label channels ``-> [pairs]``."""
        logits = (sources[:, :_VECTOR_WIDTH] * targets[:, -_VECTOR_WIDTH:]).mean(1)
        if self.residual is None:
            return logits
        return logits + self.residual((channels.to(self.mean) - self.mean) * self.scale)[:, 0]

    def penalty(self) -> Tensor:
        """The heads' own terms of the training loss."""
        return torch.stack([tower.head.penalty() for tower in self.towers]).sum()
