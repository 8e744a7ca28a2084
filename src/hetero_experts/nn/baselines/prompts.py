"""What the prompting baselines add to a frozen encoder, and how they compare with classes."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from hetero_experts.nn.attention import GraphAttention, Neighbourhoods
from hetero_experts.nn.baselines.layers import Linear
from hetero_experts.nn.initialisation import glorot
from hetero_experts.nn.kernels import linear


def prototypes(x: Tensor, codes: Tensor, classes: int) -> Tensor:
    """Average ``[..., shots, dim]`` by ``[..., shots]`` class, to ``[..., classes, dim]``."""
    members = F.one_hot(codes, classes).mT.to(x.dtype)
    return members @ x / members.sum(-1, keepdim=True).clamp(min=1)


def cosines(x: Tensor, centres: Tensor) -> Tensor:
    """Compare ``[..., rows, dim]`` with ``[..., classes, dim]``: ``[..., rows, classes]``."""
    return F.normalize(x, dim=-1) @ F.normalize(centres, dim=-1).mT


class BasisPrompt(nn.Module):
    """GPF-plus's prompt, which is ``mixture(x) @ bases``."""

    def __init__(self, dim: int, count: int) -> None:
        super().__init__()
        self.bases = glorot(count, dim)
        self.scorer = Linear(dim, count)

    def mixture(self, x: Tensor) -> Tensor:
        """Each of ``[nodes, dim]`` features' weights on the bases: ``[nodes, count]``."""
        return self.scorer(x).softmax(1)


class TokenPrompt(nn.Module):
    """HetGPT's prompt, whose vectors also score themselves."""

    def __init__(self, dim: int, count: int) -> None:
        super().__init__()
        self.tokens = glorot(count, dim)

    def forward(self, x: Tensor) -> Tensor:
        """Return the prompted ``[nodes, dim]`` features."""
        return torch.addmm(x, F.leaky_relu(self.tokens @ x.T).softmax(0).T, self.tokens)


class LowRankAttention(nn.Module):
    """A graph attention layer of one head, whose weight is ``up @ down`` and starts at zero."""

    def __init__(self, in_dim: int, out_dim: int, rank: int) -> None:
        super().__init__()
        self.down = glorot(rank, in_dim)
        self.up = nn.Parameter(torch.zeros(out_dim, rank))
        self.scorers = glorot(2, out_dim)


def low_rank_branches(
    frozen: Sequence[GraphAttention],
    added: Sequence[LowRankAttention],
    graph: Neighbourhoods,
    x: Tensor,
    rows: Tensor,
) -> tuple[Tensor, Tensor]:
    """Run GraphLoRA's pairs of layers, and return the last pair's two ``[rows, dim]`` outputs.

    With one head and no activation, a hidden state is ``x @ mix.T + offset``, where ``x`` holds
    averages of the input and of the low-rank codes. Only that narrow ``x`` passes along edges.

    Args:
        frozen: Layers of one head.
        added: The layer beside each.
        graph: The edges.
        x: ``[nodes, in_dim]``.
        rows: The nodes whose outputs are wanted.
    """

    def attend(scores: Tensor, values: Tensor) -> Tensor:
        return graph.attend(scores[:, :1], scores[:, 1:], values[:, None])[:, 0]

    mix, offset = torch.eye(x.shape[1], device=x.device), x.new_zeros(x.shape[1])
    for layer, extra in zip(frozen, added, strict=True):
        codes = linear(x, extra.down @ mix) + extra.down @ offset
        codes = attend(codes @ (extra.scorers @ extra.up).T, codes)
        mix, offset = layer.weight @ mix, layer.weight @ offset
        scorers = torch.cat([layer.sender, layer.receiver])
        x = attend(linear(x, scorers @ mix) + scorers @ offset, x)
        x, mix = torch.cat([x, codes], 1), torch.cat([mix, extra.up], 1)
        offset = offset + layer.bias
    x, rank = x.index_select(0, rows), len(added[-1].down)
    return x[:, :-rank] @ mix[:, :-rank].T + offset, x[:, -rank:] @ mix[:, -rank:].T
