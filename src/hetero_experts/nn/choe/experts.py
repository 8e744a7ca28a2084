"""The HAN encoder, whose attention modules become the expert pool (section 4.2)."""

from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from hetero_experts.nn.attention import GraphAttention, Neighbourhoods

LayerFactory = Callable[[int, int, int], nn.Module]


class Experts(nn.Module):
    """One stack of graph attention layers for each meta-path of the source graph.

    Args:
        num_experts: The number of source meta-paths, ``|P|``.
        feature_dim: The aligned feature width, ``F``.
        hidden_dim: The output width ``d``, over all heads.
        heads: Attention heads in each layer.
        layers: The depth, ``L``.
        layer: Builds a layer from ``(in_dim, out_dim, heads)``.
    """

    def __init__(
        self,
        num_experts: int,
        *,
        feature_dim: int,
        hidden_dim: int,
        heads: int,
        layers: int,
        layer: LayerFactory = GraphAttention,
    ) -> None:
        super().__init__()
        self.num_experts, self.num_layers = num_experts, layers
        widths = [feature_dim] + [hidden_dim] * (layers - 1)
        self.attention = nn.ModuleList(
            layer(width, hidden_dim, heads) for width in widths for _ in range(num_experts)
        )

    def forward(self, layer: int, expert: int, view: Neighbourhoods, x: Tensor) -> Tensor:
        """Equation 11: one expert of one layer, ``[nodes, width] -> [nodes, hidden_dim]``."""
        return F.elu(self.attention[layer * self.num_experts + expert](view, x))

    def outputs(self, layer: int, view: Neighbourhoods, x: Tensor) -> Tensor:
        """The same for every expert of a layer: ``[experts, nodes, hidden_dim]``."""
        return torch.stack([self(layer, index, view, x) for index in range(self.num_experts)])

    def encode(self, expert: int, view: Neighbourhoods, x: Tensor) -> Tensor:
        """Run one expert's whole stack, as pre-training does on the expert's own meta-path."""
        for layer in range(self.num_layers):
            x = self(layer, expert, view, x)
        return x
