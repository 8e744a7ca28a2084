"""Attention within one block, with no exponential and no stored weight for any edge.

On either side of LeakyReLU's kink, exp(slope · (r + s)) is a factor of the receiver's score r
times a factor of the sender's score s. Attention is therefore two plain sums over senders, one for
each side, and its gradients are the same two sums over the transposed block.
"""

import math
from typing import Any

import torch
from torch import Tensor
from torch.autograd.function import once_differentiable
from torch.nn import functional as F
from torch.utils.checkpoint import checkpoint

from hetero_experts.nn.attention.base import NEGATIVE_SLOPE
from hetero_experts.nn.attention.blocks import TILE_ROWS, Block
from hetero_experts.nn.kernels import take

# The share of a float's range of exponents that the senders' factors may span.
_USABLE_RANGE = 0.7


def attend(block: Block, sender_scores: Tensor, receiver_scores: Tensor, values: Tensor) -> Tensor:
    """Attend within a block: ``[heads, size]`` scores and ``[heads, dim, size]`` values."""
    lowest, highest = sender_scores.detach().aminmax(dim=1)
    if (highest - lowest).max() < -_USABLE_RANGE * math.log(torch.finfo(values.dtype).tiny):
        return _Factorised.apply(block, sender_scores, receiver_scores, values)
    # A node whose senders all score far below the block's best would have no weight left.
    tiles = zip(block.mask.split(TILE_ROWS), receiver_scores.split(TILE_ROWS, 1), strict=True)
    return torch.cat(
        [checkpoint(_softmax, *tile, sender_scores, values, use_reentrant=False) for tile in tiles],
        dim=2,
    )


def _softmax(
    mask: Tensor, receiver_scores: Tensor, sender_scores: Tensor, values: Tensor
) -> Tensor:
    """Attend by the definition, for the receivers of a ``[rows, size]`` mask."""
    logits = F.leaky_relu(receiver_scores[:, :, None] + sender_scores[:, None], NEGATIVE_SLOPE)
    return values @ logits.masked_fill(mask == 0, -math.inf).softmax(2).mT


def _split_sums(
    block: Block, sender_scores: Tensor, receiver_scores: Tensor, x: Tensor, factors: Tensor
) -> tuple[Tensor, Tensor]:
    """Sum ``factors[0] * x`` over edges whose scores add up to at most 0, ``[1]`` over the rest.

    Args:
        block: The edges.
        sender_scores: ``[heads, size]``.
        receiver_scores: ``[heads, size]``.
        x: ``[heads, dim, size]``.
        factors: ``[2, heads, 1, size]``.

    Returns:
        Two tensors of shape ``[heads, dim, size]``.
    """
    ascending, senders = sender_scores.contiguous().sort(stable=True)
    cuts = torch.searchsorted(ascending, -receiver_scores.contiguous(), right=True)
    lower, upper = x.new_empty((2, *x.shape))
    for head, order in enumerate(senders):
        below, above = take(x[head], order) * take(factors[:, head, 0], order)[:, None]
        lower[head], upper[head] = block.split_sums(order, cuts[head], below, above)
    return lower, upper


class _Factorised(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, block: Block, sender_scores: Tensor, receiver_scores: Tensor, values: Tensor
    ) -> Tensor:
        # Each row is scaled by its weight for the best sender, so that no factor exceeds 1.
        best = sender_scores.amax(1, keepdim=True)
        slopes = values.new_tensor([NEGATIVE_SLOPE, 1])[:, None, None]
        peaks = slopes * (receiver_scores + best)
        sending = (slopes * (sender_scores - best)).exp_()[:, :, None]
        receiving = (peaks - peaks.amax(0)).exp_()[:, :, None]

        with_ones = F.pad(values, (0, 0, 0, 1), value=1)  # the last row sums to the denominator
        lower, upper = _split_sums(block, sender_scores, receiver_scores, with_ones, sending)
        receiving /= receiving[0] * lower[:, -1:] + receiving[1] * upper[:, -1:]
        upper *= receiving[1]
        out = torch.addcmul(upper[:, :-1], lower[:, :-1], receiving[0])
        # Softmax ignores a shift, so a receiver's score acts only by the gap between the slopes.
        sensitivity = torch.addcmul(upper[:, :-1], out, upper[:, -1:], value=-1)
        ctx.block = block
        ctx.save_for_backward(
            sender_scores, receiver_scores, with_ones, sending, receiving, out, sensitivity
        )
        return out

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, grad: Tensor) -> tuple[None, Tensor, Tensor, Tensor]:
        sender_scores, receiver_scores, with_ones, sending, receiving, out, sensitivity = (
            ctx.saved_tensors
        )
        # A logit's gradient is its weight times grad · (value − out), which is `sent · with_ones`.
        sent = torch.cat([grad, -(grad * out).sum(1, keepdim=True)], dim=1)
        lower, upper = _split_sums(
            ctx.block.transposed, receiver_scores, sender_scores, sent, receiving
        )
        lower *= sending[0]
        upper *= sending[1]
        by_value = lower[:, :-1] + upper[:, :-1]
        by_sender = upper.add_(lower, alpha=NEGATIVE_SLOPE).mul_(with_ones).sum(1)
        by_receiver = (1 - NEGATIVE_SLOPE) * (grad * sensitivity).sum(1)
        return None, by_sender, by_receiver, by_value
