"""NARS: Neighbor Averaging over Relation Subgraphs (Yu et al., 2020)."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from hetero_experts.nn.backbones.projection import ChannelBackbone


class NARS(ChannelBackbone):
    """Mixes each subgraph's hops feature by feature, and projects the mixture to one view.

    The original mixes the subgraphs and keeps the hops apart. HOPE takes the subgraphs as views.

    Args:
        widths: The width of each channel.
        dim: The width of a view.
        blocks: How many hops stand side by side in each channel; 1 if it is no subgraph's.
        dropout: Applied after each block.
        input_dropout: Applied once the channels have a common width.
    """

    def __init__(
        self,
        widths: Sequence[int],
        dim: int,
        *,
        blocks: Sequence[int],
        dropout: float,
        input_dropout: float,
    ) -> None:
        mixed = [width // count for width, count in zip(widths, blocks, strict=True)]
        super().__init__(mixed, dim, dropout=dropout, input_dropout=input_dropout)
        self.mix = nn.ModuleList(
            _HopMixture(count, width) if count > 1 else nn.Identity()
            for count, width in zip(blocks, mixed, strict=True)
        )

    def forward(self, channels: Sequence[Tensor]) -> Tensor:
        return super().forward([mix(each) for mix, each in zip(self.mix, channels, strict=True)])


class _HopMixture(nn.Module):
    def __init__(self, hops: int, width: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.full((hops, width), hops**-0.5))

    def forward(self, hops: Tensor) -> Tensor:
        return (hops.unflatten(1, self.weight.shape) * self.weight).sum(1)
