"""Gathers and matrix products, through the fastest exact kernels that torch has for them."""

from typing import Any

import torch
from torch import Tensor
from torch.autograd.function import once_differentiable

_HAS_ONEDNN = torch.backends.mkldnn.is_available() and hasattr(
    torch.ops.mkldnn, "_linear_pointwise"
)
# Below this many multiplications, setting up a oneDNN kernel costs more than it saves.
_ONEDNN_MIN_WORK = 1 << 20


def take(table: Tensor, columns: Tensor) -> Tensor:
    """Return ``table[:, columns]``, several times faster than indexing does."""
    return table.gather(1, columns.expand(len(table), -1))


def product(left: Tensor, right: Tensor) -> Tensor:
    """Return ``left @ right`` for two matrices, without a gradient.

    torch sends float32 products on a CPU to MKL, which leaves AVX-512 unused on AMD processors.
    It also ships oneDNN, which does not, but exposes it only as the operator used here.
    """
    if (
        _HAS_ONEDNN
        and left.is_cpu
        and left.dtype == torch.float32
        and left.numel() * right.shape[1] >= _ONEDNN_MIN_WORK
    ):
        if not right.T.is_contiguous():
            right = right.contiguous()  # any other strides select oneDNN's slow reference kernel
        return torch.ops.mkldnn._linear_pointwise(left, right.T, None, "none", [], "")
    return left @ right


class _Linear(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, weight: Tensor) -> Tensor:
        ctx.save_for_backward(x, weight)
        return product(x, weight.T)

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, Tensor | None]:
        x, weight = ctx.saved_tensors
        for_x, for_weight = ctx.needs_input_grad
        return product(grad, weight) if for_x else None, product(grad.T, x) if for_weight else None


def linear(x: Tensor, weight: Tensor) -> Tensor:
    """Map ``[rows, in_dim]`` by an ``[out_dim, in_dim]`` weight, with ``product`` both ways."""
    return _Linear.apply(x, weight)
