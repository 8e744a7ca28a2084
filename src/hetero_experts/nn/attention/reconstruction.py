"""The cosines of CHoE's equation 8, one strip of rows at a time."""

from collections.abc import Callable, Iterator
from typing import Any

import torch
from torch import Tensor
from torch.autograd.function import once_differentiable
from torch.utils.checkpoint import checkpoint

from hetero_experts.nn.kernels import linear, product

STRIP_ROWS = 256
# Sampled rows serve large graphs, where a strip should be no larger than the embeddings.
SAMPLED_STRIP_ROWS = 64

Strip = Callable[[int, int, torch.dtype], Tensor]
"""Given ``start``, ``stop`` and a type, returns ``matrix[start:stop, start:]``."""
Rows = Callable[[Tensor, torch.dtype], Tensor]
"""Given ``nodes`` and a type, returns ``matrix[nodes]``."""


def reconstruction_cosines(z: Tensor, degrees: Tensor, strip: Strip, mirror: Strip) -> Tensor:
    """Return the cosine between each row of A and that of ``sigmoid(z @ z.T)``.

    Args:
        z: ``[num_nodes, dim]``.
        degrees: ``[num_nodes]``, the row sums of A.
        strip: The strips of A.
        mirror: The strips of its transpose.

    Returns:
        ``[num_nodes]``.
    """
    overlaps, squares = _RowSums.apply(z.contiguous(), strip, mirror)
    return _cosines(overlaps, squares, degrees)


def sampled_cosines(z: Tensor, nodes: Tensor, rows: Rows) -> Tensor:
    """Return the same cosines for ``nodes`` alone, each against all columns: ``[len(nodes)]``."""
    z = z.contiguous()

    def compare(part: Tensor, own: Tensor) -> Tensor:
        actual, predicted = rows(part, z.dtype), linear(own, z).sigmoid()
        return _cosines((actual * predicted).sum(1), predicted.square().sum(1), actual.sum(1))

    parts = (x.split(SAMPLED_STRIP_ROWS) for x in (nodes, z.index_select(0, nodes)))
    strips = zip(*parts, strict=True)
    return torch.cat([checkpoint(compare, *strip, use_reentrant=False) for strip in strips])


def _cosines(overlaps: Tensor, squares: Tensor, degrees: Tensor) -> Tensor:
    # The diagonal's sigmoid is at least a half, so no row has length zero.
    return overlaps * (squares * degrees).rsqrt()


def _upper_triangle(z: Tensor) -> Iterator[tuple[int, int, Tensor]]:
    """Yield ``start``, ``stop`` and ``sigmoid(z @ z.T)[start:stop, start:]``."""
    for start in range(0, len(z), STRIP_ROWS):
        stop = min(start + STRIP_ROWS, len(z))
        yield start, stop, product(z[start:stop], z[start:].T).sigmoid_()


class _RowSums(torch.autograd.Function):
    """The row sums of A ⊙ S and S ⊙ S for S = sigmoid(z zᵀ).

    S is symmetric, so each strip of its upper triangle also stands for the columns below it.
    """

    @staticmethod
    def forward(ctx: Any, z: Tensor, strip: Strip, mirror: Strip) -> tuple[Tensor, Tensor]:
        ctx.save_for_backward(z)
        ctx.strips = strip, mirror
        overlaps, squares = z.new_zeros(len(z)), z.new_zeros(len(z))
        for start, stop, predicted in _upper_triangle(z):
            beyond = slice(stop - start, None)
            overlaps[start:stop] += strip(start, stop, z.dtype).mul_(predicted).sum(1)
            overlaps[stop:] += mirror(start, stop, z.dtype).mul_(predicted)[:, beyond].sum(0)
            predicted.square_()
            squares[start:stop] += predicted.sum(1)
            squares[stop:] += predicted[:, beyond].sum(0)
        return overlaps, squares

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, by_overlap: Tensor, by_square: Tensor) -> tuple[Tensor, None, None]:
        (z,) = ctx.saved_tensors
        strip, mirror = ctx.strips
        by_square = 2 * by_square
        grad = torch.zeros_like(z)
        for start, stop, predicted in _upper_triangle(z):
            pairs = (by_square[start:stop, None] + by_square[start:]).mul_(predicted)
            pairs.addcmul_(strip(start, stop, z.dtype), by_overlap[start:stop, None])
            pairs.addcmul_(mirror(start, stop, z.dtype), by_overlap[start:])
            pairs.mul_(predicted.addcmul_(predicted, predicted, value=-1))
            grad[start:stop] += product(pairs, z[start:])
            grad[stop:] += product(z[start:stop].T, pairs).T[stop - start :]
        return grad, None, None
