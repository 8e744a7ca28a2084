"""SeHGNN: Simple and Efficient Heterogeneous Graph Neural Network (Yang et al., 2023)."""

import math

import torch
from torch import Tensor, nn

from hetero_experts.nn.backbones.projection import ChannelBackbone


class SeHGNN(ChannelBackbone):
    """Projects each precomputed channel, then lets a node's channels attend to one another.

    The original's last two steps, flattening and classifying, belong to the head here.
    """

    def build_fusion(self, dim: int) -> nn.Module:
        return SemanticFusion(dim)


class SemanticFusion(nn.Module):
    """Single-head self-attention across the views of each node, behind a gate that starts shut."""

    def __init__(self, dim: int) -> None:
        super().__init__()
        self.widths = [max(1, dim // 4), max(1, dim // 4), dim]
        self.query_key_value = nn.Linear(dim, sum(self.widths))
        self.gate = nn.Parameter(torch.zeros(()))

    def forward(self, views: Tensor) -> Tensor:
        query, key, value = self.query_key_value(views).split(self.widths, dim=-1)
        attention = (query @ key.mT / math.sqrt(self.widths[0])).softmax(-1)
        return torch.baddbmm(views, self.gate * attention, value)
