"""Small layers that several baselines share."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from hetero_experts.nn.attention.base import NEGATIVE_SLOPE
from hetero_experts.nn.choe.autoencoder import SemanticAttention
from hetero_experts.nn.initialisation import glorot
from hetero_experts.nn.kernels import linear

HECO_GAIN = 2**0.5
_PRIOR_VARIANCE = 10.0
_ROUNDING = 1e-12


def spread(x: Tensor) -> Tensor:
    """How far ``[nodes, dim]`` rows lie from their mean, as a root mean square. Never zero."""
    square = (x - x.mean(0)).square().sum(1).mean()
    return square.where(square > _ROUNDING, 1).sqrt()


def standardised(x: Tensor) -> Tensor:
    """Centre ``[nodes, dim]`` rows and give them a spread of 1, by one factor for all."""
    return (x - x.mean(0)) / spread(x)


class Linear(nn.Module):
    """Maps ``[rows, in_dim]`` to ``[rows, out_dim]``, from Glorot's weights and a zero bias."""

    def __init__(self, in_dim: int, out_dim: int, gain: float = 1.0) -> None:
        super().__init__()
        self.weight = glorot(out_dim, in_dim, gain=gain)
        self.bias = nn.Parameter(torch.zeros(out_dim))

    def forward(self, x: Tensor) -> Tensor:
        return linear(x, self.weight) + self.bias


def projection_head(dim: int, gain: float = 1.0) -> nn.Module:
    """Linear, ELU, linear: what a contrastive loss sees the embeddings through."""
    return nn.Sequential(Linear(dim, dim, gain), nn.ELU(), Linear(dim, dim, gain))


class Matched(nn.Module):
    """One module for each of the source's meta-paths, node types or relations.

    This is how a baseline crosses domains. A name that the source had gets its own module, and
    any other gets the mean of all the modules' outputs.
    """

    def __init__(self, names: Sequence[str], build: Callable[[], nn.Module]) -> None:
        super().__init__()
        self.names = list(names)
        self.members = nn.ModuleList(build() for _ in names)

    def forward(self, name: str, *inputs: Any) -> Tensor:
        if name in self.names:
            return self.members[self.names.index(name)](*inputs)
        first, *others = (member(*inputs) for member in self.members)
        return sum(others, first) / len(self.members)


class Fusion(nn.Module):
    """HAN's attention between views: a weighted sum, with one set of weights for all nodes."""

    def __init__(self, dim: int) -> None:
        super().__init__()
        self.weigh = SemanticAttention(dim, 0.0)

    def forward(
        self, views: Sequence[Tensor], voters: Tensor | slice = slice(None)
    ) -> tuple[Tensor, Tensor]:
        """Return the ``[nodes, dim]`` sum and the ``[views]`` weights that ``voters`` decide."""
        weights = self.weigh([view[voters] for view in views])
        first, *others = (weight * view for weight, view in zip(weights, views, strict=True))
        return sum(others, first), weights


class NeighbourAttention(nn.Module):
    """Averages neighbours by ``softmax(LeakyReLU(aᵀ[h_v ‖ h_u]))`` and applies ELU, as in HeCo.

    Args:
        dim: The width of the nodes' vectors.
        dropout: On ``a``.
    """

    def __init__(self, dim: int, dropout: float = 0.0) -> None:
        super().__init__()
        self.scorer = glorot(1, 2 * dim, gain=HECO_GAIN)
        self.dropout = nn.Dropout(dropout)

    def forward(self, own: Tensor, others: Tensor, linked: Tensor) -> Tensor:
        """Return ``[rows, dim]``, which is zero for a row without neighbours.

        Args:
            own: ``[rows, dim]``, the receivers.
            others: The candidates: ``[rows, count, dim]``, or ``[count, dim]`` for all rows.
            linked: ``[rows, count]`` booleans, true for the candidates that are neighbours.
        """
        for_own, for_others = self.dropout(self.scorer[0]).chunk(2)
        scores = F.leaky_relu((own @ for_own)[:, None] + others @ for_others, NEGATIVE_SLOPE)
        weights = scores.masked_fill(~linked, torch.finfo(scores.dtype).min).softmax(1) * linked
        return F.elu((weights[:, None] @ others).squeeze(1))


class TrialClassifier(nn.Module):
    """A linear classifier for each trial, starting from zero.

    Its inputs are centred and scaled by fixed amounts, so that one learning rate suits every
    encoder.

    Args:
        embeddings: ``[nodes, dim]``, which those amounts are taken from.
        trials: The number of classifiers.
        classes: The number of classes.
    """

    def __init__(self, embeddings: Tensor, trials: int, classes: int) -> None:
        super().__init__()
        self.centre, self.scale = embeddings.detach().mean(0), spread(embeddings.detach())
        self.weight = nn.Parameter(torch.zeros(trials, embeddings.shape[1], classes))
        self.bias = nn.Parameter(torch.zeros(trials, 1, classes))

    def prior(self) -> Tensor:
        """``[trials]`` Gaussian priors. Without one, Adam gives noise the weight of signal."""
        return self.weight.square().sum((1, 2)) / (2 * _PRIOR_VARIANCE)

    def forward(self, x: Tensor) -> Tensor:
        """Map ``[trials, rows, dim]`` or ``[rows, dim]`` to ``[trials, rows, classes]`` logits."""
        x = (x - self.centre) / self.scale
        return torch.einsum("...rd,...dc->...rc", x, self.weight) + self.bias
