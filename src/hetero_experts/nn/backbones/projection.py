"""The projection of channels to views, which all backbones share."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor, nn

from hetero_experts.nn.dropout import Dropout
from hetero_experts.nn.prelu import PReLU


class ChannelBackbone(nn.Module):
    """Maps each channel to a common width, and passes it through two blocks of its own.

    Args:
        widths: The width of each feature, hop or label channel. Each becomes one view.
        dim: The width of a view.
        dropout: Applied after each block.
        input_dropout: Applied once the channels have a common width.
    """

    def __init__(
        self, widths: Sequence[int], dim: int, *, dropout: float, input_dropout: float
    ) -> None:
        super().__init__()
        self.embed = nn.ModuleList(nn.Linear(width, dim, bias=False) for width in widths)
        self.project = nn.Sequential(
            Dropout(input_dropout),
            *_projection_block(len(widths), dim, dropout),
            *_projection_block(len(widths), dim, dropout),
        )
        self.fuse = self.build_fusion(dim)

    def build_fusion(self, dim: int) -> nn.Module:
        """The last step, in which a node's views meet. It keeps ``[batch, views, dim]``."""
        return nn.Identity()

    def forward(self, channels: Sequence[Tensor]) -> Tensor:
        """One ``[batch, width]`` tensor for each channel ``-> [batch, views, dim]``."""
        views = [embed(channel) for embed, channel in zip(self.embed, channels, strict=True)]
        return self.fuse(self.project(torch.stack(views, dim=1)))


class _LinearPerView(nn.Module):
    def __init__(self, num_views: int, dim: int) -> None:
        super().__init__()
        bound = math.sqrt(6 / dim)
        self.weight = nn.Parameter(torch.empty(num_views, dim, dim).uniform_(-bound, bound))
        self.bias = nn.Parameter(torch.zeros(num_views, 1, dim))

    def forward(self, views: Tensor) -> Tensor:
        return torch.baddbmm(self.bias, views.transpose(0, 1), self.weight).transpose(0, 1)


def _projection_block(num_views: int, dim: int, dropout: float) -> list[nn.Module]:
    return [
        _LinearPerView(num_views, dim),
        nn.LayerNorm([num_views, dim]),
        PReLU(),
        Dropout(dropout),
    ]
