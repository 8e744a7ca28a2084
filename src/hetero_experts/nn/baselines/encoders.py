"""The encoders that the baselines pre-train. Each maps ``[nodes, in_dim]`` to ``[nodes, dim]``."""

from collections.abc import Mapping, Sequence
from functools import partial
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from hetero_experts.nn.attention import GraphAttention, Neighbourhoods
from hetero_experts.nn.baselines.layers import Fusion, Linear, Matched
from hetero_experts.nn.baselines.operators import Propagate
from hetero_experts.nn.dropout import Dropout


def batch_norm(dim: int) -> nn.Module:
    """Normalises by the graph at hand, since the source's statistics do not fit another."""
    return nn.BatchNorm1d(dim, track_running_stats=False)


class Gcn(nn.Module):
    """Graph convolutions (https://arxiv.org/abs/1609.02907), each with a ReLU.

    Args:
        widths: Of the input and of each layer.
        dropout: Between the layers.
        signed: Whether the last layer goes without its ReLU.
    """

    def __init__(
        self, widths: Sequence[int], dropout: float = 0.0, *, signed: bool = False
    ) -> None:
        super().__init__()
        self.widths, self.signed = widths, signed
        self.layers = nn.ModuleList(Linear(*pair) for pair in pairwise(widths))
        self.dropout = Dropout(dropout)

    def forward(self, graph: Propagate, x: Tensor) -> Tensor:
        for depth, layer in enumerate(self.layers):
            x = layer(graph(self.dropout(F.relu(x)) if depth else x))
        return x if self.signed else F.relu(x)


class Gin(nn.Module):
    """The graph isomorphism network (https://arxiv.org/abs/1810.00826), all layers side by side.

    Args:
        widths: Of the input and of each layer.
    """

    def __init__(self, widths: Sequence[int]) -> None:
        super().__init__()
        self.layers = nn.ModuleList(
            nn.Sequential(Linear(a, b), nn.ReLU(), Linear(b, b), nn.ReLU(), batch_norm(b))
            for a, b in pairwise(widths)
        )

    def forward(self, graph: Propagate, x: Tensor) -> Tensor:
        """``graph`` sums each node's neighbours and the node itself."""
        outputs = [x]
        for layer in self.layers:
            outputs.append(layer(graph(outputs[-1])))
        return torch.cat(outputs[1:], 1)


class Gat(nn.Module):
    """Graph attention layers of one head, each with a ReLU.

    Args:
        widths: Of the input and of each layer.
    """

    def __init__(self, widths: Sequence[int]) -> None:
        super().__init__()
        self.layers = nn.ModuleList(GraphAttention(a, b, 1) for a, b in pairwise(widths))

    def forward(self, graph: Neighbourhoods, x: Tensor) -> Tensor:
        for layer in self.layers:
            x = F.relu(layer(graph, x))
        return x


class _HiddenAttention(nn.Module):
    """Graph attention, batch normalisation and PReLU."""

    def __init__(self, in_dim: int, out_dim: int, heads: int) -> None:
        super().__init__()
        self.attention = GraphAttention(in_dim, out_dim, heads)
        self.finish = nn.Sequential(batch_norm(out_dim), nn.PReLU())

    def forward(self, graph: Neighbourhoods, x: Tensor) -> Tensor:
        return self.finish(self.attention(graph, x))


class HanLayer(nn.Module):
    """Attention within each view and then between the views (https://arxiv.org/abs/1903.07293).

    Args:
        names: The source's meta-paths.
        in_dim: The width of the input.
        out_dim: The width of the output, all heads together.
        heads: The number of heads.
        hidden: Whether batch normalisation and PReLU follow the attention within a view.
    """

    def __init__(
        self, names: Sequence[str], in_dim: int, out_dim: int, heads: int, *, hidden: bool
    ) -> None:
        super().__init__()
        layer = _HiddenAttention if hidden else GraphAttention
        self.attention = Matched(names, partial(layer, in_dim, out_dim, heads))
        self.fuse = Fusion(out_dim)

    def forward(self, views: Mapping[str, Neighbourhoods], x: Tensor) -> tuple[Tensor, Tensor]:
        """Return the ``[nodes, out_dim]`` output and the ``[views]`` weights."""
        return self.fuse([self.attention(name, view, x) for name, view in views.items()])
