"""Scores and losses for training node embeddings.

The nodes of a batch are each other's negatives. Matrix products then give all the scores, and no
vector is fetched only to serve as a negative.
"""

from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F

from hetero_experts.nn.kernels import linear


def complex_queries(nodes: Tensor, relations: Tensor) -> Tensor:
    """Return vectors whose dot product with a node's is ComplEx's score, ``Re Σ h · w · conj(t)``.

    See Trouillon et al., https://arxiv.org/abs/1606.06357, equation 11.

    Args:
        nodes: The vectors ``h``, ``[..., dim]``, with real and imaginary parts alternating.
        relations: The vectors ``w``, likewise.
    """
    h, w = (torch.view_as_complex(each.unflatten(-1, (-1, 2))) for each in (nodes, relations))
    return torch.view_as_real(h * w).flatten(-2)


def complex_loss(
    nodes: Tensor, ends: Tensor, relations: Tensor, chances: Tensor, penalty: float
) -> Tensor:
    """Sum the cross-entropy of picking, for each end of each edge, the other end among ``nodes``.

    Each node stands for ``1 / chance`` nodes in the softmax, so the scores learn to rank all the
    nodes of the graph, though batches hold the frequent ones more often.

    Args:
        nodes: The vectors of a batch's distinct nodes, ``[nodes, dim]``.
        ends: Each edge's source and target among them, ``[edges, 2]``.
        relations: The vector that leads from each end to the other, ``[edges, 2, dim]``.
        chances: The probability that each node is in a batch, ``[nodes]``.
        penalty: The weight of the cubed absolute values in the ends' and relations' vectors.
    """
    asking = nodes.index_select(0, ends.flatten())
    scores = linear(complex_queries(asking, relations.flatten(0, 1)), nodes).sub_(chances.log())
    loss = F.cross_entropy(scores, ends.flip(1).flatten(), reduction="sum")
    return loss + penalty * (_Cubes.apply(asking) + _Cubes.apply(relations))


class _Cubes(torch.autograd.Function):
    """``x.abs().pow(3).sum()``, in fewer passes."""

    @staticmethod
    def forward(ctx: Any, x: Tensor) -> Tensor:
        signed_squares = x.abs().mul_(x)
        ctx.save_for_backward(signed_squares)
        return signed_squares.flatten() @ x.flatten()

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> Tensor:
        return ctx.saved_tensors[0] * (3 * grad)


def skip_gram_loss(
    centres: Tensor, contexts: Tensor, noise: Tensor, window: int, negatives: int
) -> Tensor:
    """Sum ``−log σ(u·c) − Σ log σ(−u·n)`` over the pairs of words within a window of each other.

    See Mikolov et al., https://arxiv.org/abs/1310.4546, equation 4. The sum over drawn noise words
    becomes ``negatives`` times a weighted mean over the words of the group's other sentences.

    Args:
        centres: The words' vectors ``u``, ``[groups, sentences, length, dim]``.
        contexts: Their vectors ``c`` and ``n``, of the same shape.
        noise: Their weights as noise, ``[groups, sentences, length]``; 0 marks padding.
        window: The greatest distance between a pair.
        negatives: How many noise words count against each pair.
    """
    _, sentences, length = noise.shape
    places = torch.arange(sentences * length, device=noise.device)
    together = places[:, None] // length == places // length
    near = (together & ((places[:, None] - places).abs() <= window)).fill_diagonal_(False)
    near, apart = near.to(noise.dtype), (~together).to(noise.dtype)

    noise = noise.flatten(1)
    real = noise.sign()
    pairs = real * (real @ near)
    share = negatives * pairs / (noise @ apart).clamp(min=torch.finfo(noise.dtype).eps)
    positive = (real[:, :, None] * real[:, None]).mul_(near)
    both = (share[:, :, None] * noise[:, None]).mul_(apart).add_(positive)

    scores = centres.flatten(1, 2) @ contexts.flatten(1, 2).mT
    # −log σ(s) is softplus(s) − s, and −log σ(−s) is softplus(s).
    return both.flatten() @ F.softplus(scores).flatten() - positive.flatten() @ scores.flatten()
