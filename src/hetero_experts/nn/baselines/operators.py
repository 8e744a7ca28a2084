"""Fixed matrices that multiply node vectors, stored whole or as lists of edges."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import cached_property
from typing import Any

import torch
from torch import Tensor
from torch.autograd.function import once_differentiable

from hetero_experts.nn.kernels import product
from hetero_experts.nn.masks import keep_mask
from hetero_experts.nn.sparse import row_starts_of, spmm, transposing_order

Propagate = Callable[[Tensor], Tensor]
"""Takes ``[senders, dim]`` vectors along the edges of a graph, to ``[receivers, dim]``."""


class Operator(ABC):
    """A matrix A whose rows are receivers. Calling it gives ``A @ x``, differentiable in ``x``."""

    shape: tuple[int, int]

    def __call__(self, x: Tensor) -> Tensor:
        return _Product.apply(self, x)

    @abstractmethod
    def times(self, x: Tensor) -> Tensor:
        """Return ``A @ x``, without a gradient."""

    @abstractmethod
    def transpose_times(self, x: Tensor) -> Tensor:
        """Return ``A.T @ x``, without a gradient."""

    @abstractmethod
    def drop_edges(self, rate: float) -> "Operator":
        """Zero each entry off the diagonal with probability ``rate``."""

    def convolution(self) -> Propagate:
        """Multiply by ``D^-1/2 A D^-1/2``, for a square matrix with self-loops."""
        scale = self.times(torch.ones(self.shape[1], 1)).rsqrt()
        return lambda x: scale * self(scale * x)


class Dense(Operator):
    """Every entry is stored, so that a product is one matrix multiplication."""

    def __init__(self, matrix: Tensor) -> None:
        self.matrix = matrix
        self.shape = matrix.shape[0], matrix.shape[1]

    def times(self, x: Tensor) -> Tensor:
        return product(self.matrix, x)

    def transpose_times(self, x: Tensor) -> Tensor:
        return product(x.T.contiguous(), self.matrix).T

    def drop_edges(self, rate: float) -> "Dense":
        kept = keep_mask(self.matrix.numel(), rate, torch.default_generator).view(self.shape)
        mask = kept.fill_diagonal_(True).view(torch.uint8)
        return Dense(mask.to(self.matrix).mul_(self.matrix))


class Sparse(Operator):
    """``[edges]`` receivers, in ascending order, with their senders and weights."""

    def __init__(
        self, receivers: Tensor, senders: Tensor, weights: Tensor, shape: tuple[int, int]
    ) -> None:
        self.receivers, self.senders, self.weights, self.shape = receivers, senders, weights, shape
        self.row_starts = row_starts_of(receivers, shape[0])

    @cached_property
    def transposed(self) -> "Sparse":
        order = transposing_order(self.senders)
        ends = self.senders[order], self.receivers[order]
        return Sparse(*ends, self.weights[order], self.shape[::-1])

    def times(self, x: Tensor) -> Tensor:
        return spmm(self.row_starts, self.senders, self.weights, x.detach())

    def transpose_times(self, x: Tensor) -> Tensor:
        return self.transposed.times(x)

    def drop_edges(self, rate: float) -> "Sparse":
        kept = keep_mask(len(self.senders), rate, torch.default_generator).to(self.senders.device)
        kept |= self.senders == self.receivers
        return Sparse(self.receivers[kept], self.senders[kept], self.weights[kept], self.shape)


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, operator: Operator, x: Tensor) -> Tensor:
        ctx.operator = operator
        return operator.times(x)

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, grad: Tensor) -> tuple[None, Tensor]:
        return None, ctx.operator.transpose_times(grad)
