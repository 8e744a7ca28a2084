"""HGAMLP: Heterogeneous Graph Attention MLP (Liang et al., 2024), in the form that HOPE uses."""

from torch import Tensor, nn

from hetero_experts.nn.backbones.projection import ChannelBackbone


class HGAMLP(ChannelBackbone):
    """Projects each precomputed channel, then scales it by a weight of its own for each node.

    This is the variant for large graphs, which keeps the scaled channels apart as views.
    """

    def build_fusion(self, dim: int) -> nn.Module:
        return _NodeAdaptiveWeights(dim)


class _NodeAdaptiveWeights(nn.Module):
    def __init__(self, dim: int) -> None:
        super().__init__()
        self.score = nn.Linear(dim, 1, bias=False)

    def forward(self, views: Tensor) -> Tensor:
        # The weights average 1, not 1 / views, so that a head sees one scale on every graph.
        return views * (views.shape[1] * self.score(views).sigmoid().softmax(1))
