"""Lengths and directions of vectors. A vector of zeros has no direction and passes no gradient.

The gradients are written out because autograd's take three times as many passes over the vectors.
"""

from typing import Any

import torch
from torch import Tensor
from torch.autograd.function import once_differentiable

_NEGLIGIBLE = 1e-12


def length(x: Tensor) -> Tensor:
    """Map ``[..., dim]`` to its ``[..., 1]`` Euclidean lengths."""
    return _Length.apply(x)


def inverse(lengths: Tensor) -> Tensor:
    """``1 / lengths``, or zero where they are zero."""
    return (lengths > _NEGLIGIBLE) / lengths.clamp(min=_NEGLIGIBLE)


def unit(x: Tensor) -> Tensor:
    """Scale ``[..., dim]`` vectors to length 1."""
    return _Unit.apply(x)


class _Length(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor) -> Tensor:
        lengths = torch.linalg.vector_norm(x, dim=-1, keepdim=True)
        ctx.save_for_backward(x, lengths)
        return lengths

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, grad: Tensor) -> Tensor:
        x, lengths = ctx.saved_tensors
        return x * (grad * inverse(lengths))


class _Unit(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor) -> Tensor:
        scales = inverse(length(x))
        units = x * scales
        ctx.save_for_backward(units, scales)
        return units

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, grad: Tensor) -> Tensor:
        units, scales = ctx.saved_tensors
        products = grad * units
        along = products.sum(dim=-1, keepdim=True)
        return torch.addcmul(grad, units, along, value=-1, out=products).mul_(scales)
