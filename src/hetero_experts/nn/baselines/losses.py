"""The baselines' losses. Each is a scalar."""

from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor
from torch.autograd.function import once_differentiable
from torch.nn import functional as F

from hetero_experts.nn.baselines.operators import Propagate
from hetero_experts.nn.kernels import linear, product

_STRIP_ROWS = 128
_BANDWIDTHS = (0.25, 0.5, 1.0, 2.0, 4.0)
# A low-rank branch starts at zero, where a smaller floor would give an enormous gradient.
_SHORTEST = 1e-4
_TINY = 1e-12


def infomax(real: Tensor, corrupted: Tensor, bilinear: Tensor, bias: Tensor) -> Tensor:
    """DGI's loss, for ``[nodes, dim]`` embeddings and a ``[dim, dim]`` form."""
    direction = bilinear @ real.mean(0).sigmoid()
    margins = torch.cat([real @ direction + bias, -(corrupted @ direction + bias)])
    return -F.logsigmoid(margins).mean()


def node_contrast(u: Tensor, v: Tensor, temperature: float, kin: Tensor | None = None) -> Tensor:
    """GRACE's loss between two ``[nodes, dim]`` embeddings of the same nodes.

    Args:
        u: One embedding.
        v: The other.
        temperature: ``τ``.
        kin: Symmetric ``[count, count]`` weights of further positives among the first nodes.
    """
    u, v = (F.normalize(x, eps=_SHORTEST) / temperature**0.5 for x in (u, v))
    own = (u * v).sum(1).exp()
    halves = []
    for x, y, between in zip((u, v), (v, u), exp_sums(u, v), strict=True):
        within = exp_sums(x, x)[0] - x.square().sum(1).exp()
        positive = own
        if kin is not None:
            extra = (kin * (x[: len(kin)] @ y[: len(kin)].T).exp()).sum(1)
            positive = own + F.pad(extra, (0, len(x) - len(kin)))
        halves.append(-(positive / (between + within)).log().mean())
    return (halves[0] + halves[1]) / 2


def co_contrast(u: Tensor, v: Tensor, positives: Tensor, temperature: float) -> Tensor:
    """HeCo's loss between two ``[nodes, dim]`` views.

    ``positives`` is ``[nodes, count]``, padded with -1 where a node has fewer.
    """
    u, v = (F.normalize(x) / temperature**0.5 for x in (u, v))
    halves = []
    for x, y, total in zip((u, v), (v, u), exp_sums(u, v), strict=True):
        similarities = (x[:, None] * F.embedding(positives.clamp(min=0), y)).sum(2).exp()
        halves.append(-((similarities * (positives >= 0)).sum(1) / total).log().mean())
    return (halves[0] + halves[1]) / 2


def link_preference(anchors: Tensor, linked: Tensor, unlinked: Tensor) -> Tensor:
    """GraphPrompt's loss at ``τ = 1``, for three ``[triples, dim]`` summaries."""
    margins = F.cosine_similarity(anchors, linked) - F.cosine_similarity(anchors, unlinked)
    return -F.logsigmoid(margins).sum() / max(len(margins), 1)


def gram_cosines(z: Tensor, graph: Propagate, lengths: Tensor) -> Tensor:
    """The ``[nodes]`` cosines between the rows of ``z @ z.T`` and of A, forming neither.

    Args:
        z: ``[nodes, dim]``.
        graph: Multiplies by A.
        lengths: ``[nodes]``, the lengths of the rows of A.
    """
    squares = (linear(z, z.T @ z) * z).sum(1)
    return (graph(z) * z).sum(1) * squares.clamp(min=_TINY).rsqrt() / lengths


def agreement(u: Tensor, v: Tensor) -> Tensor:
    """HERO's ``t(U, V)``: how much each of ``[nodes, dim]`` columns matches its namesake alone."""
    return _correlations(u, v).trace()


def redundancy(u: Tensor) -> Tensor:
    """HERO's ``log Σ exp n(UᵀU)``, which is low when ``[nodes, dim]`` columns differ."""
    return _correlations(u, u).logsumexp((0, 1))


def _correlations(u: Tensor, v: Tensor) -> Tensor:
    return F.normalize(linear(u.T.contiguous(), v.T))


def orthogonality(prompts: Tensor) -> Tensor:
    """HetGPT's ``‖QQᵀ − I‖²``, for ``[classes, dim]`` prompts."""
    return (prompts @ prompts.T - torch.eye(len(prompts), device=prompts.device)).square().sum()


def discrepancy(target: Tensor, source: Tensor, weights: Tensor) -> Tensor:
    """GraphLoRA's squared maximum mean discrepancy between two ``[rows, dim]`` samples.

    ``weights`` has one entry for each pair of rows of ``target``.
    """
    both, size = torch.cat([target, source]), len(target)
    squares = both.square().sum(1)
    distances = (squares[:, None] + squares - 2 * linear(both, both)).clamp(min=0)
    typical = (distances.detach().sum() / (len(both) * (len(both) - 1))).clamp(min=_TINY)
    kernel = torch.stack([(distances / (-typical * width)).exp() for width in _BANDWIDTHS]).sum(0)
    within = (weights * kernel[:size, :size]).mean() + kernel[size:, size:].mean()
    return within - 2 * kernel[:size, size:].mean()


def structure(probabilities: Tensor, adjacency: Tensor, edge_weight: float) -> Tensor:
    """GraphLoRA's cross-entropy between ``σ(p_iᵀ p_j)`` and a ``[nodes, nodes]`` binary matrix."""
    weights = 1 + (edge_weight - 1) * adjacency
    return F.binary_cross_entropy_with_logits(probabilities @ probabilities.T, adjacency, weights)


def exp_sums(u: Tensor, v: Tensor) -> tuple[Tensor, Tensor]:
    """The row sums and the column sums of ``exp(u @ v.T)``, in memory linear in the rows."""
    return _ExpSums.apply(u.contiguous(), v.contiguous())


def _strips(u: Tensor, v: Tensor) -> Iterator[tuple[slice, Tensor]]:
    for start in range(0, len(u), _STRIP_ROWS):
        rows = slice(start, start + _STRIP_ROWS)
        yield rows, product(u[rows], v.T).exp_()


class _ExpSums(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, u: Tensor, v: Tensor) -> tuple[Tensor, Tensor]:
        ctx.save_for_backward(u, v)
        by_row, by_column = u.new_empty(len(u)), v.new_zeros(len(v))
        for rows, strip in _strips(u, v):
            by_row[rows] = strip.sum(1)
            by_column += strip.sum(0)
        return by_row, by_column

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, by_row: Tensor, by_column: Tensor) -> tuple[Tensor, Tensor]:
        u, v = ctx.saved_tensors
        for_u, for_v = torch.empty_like(u), v.new_zeros(v.T.shape)
        for rows, strip in _strips(u, v):
            strip *= by_row[rows, None] + by_column
            for_u[rows] = product(strip, v)
            for_v += product(u[rows].T, strip)
        return for_u, for_v.T
