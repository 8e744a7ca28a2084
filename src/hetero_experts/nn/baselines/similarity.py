"""HERO's similarity branch, without its ``[nodes, nodes]`` matrices.

Its hidden state is ``H = X Wᵀ``, so the fixed distances D enter only through ``D @ X``.
"""

import torch
from torch import Tensor
from torch.nn import functional as F

from hetero_experts.nn.kernels import linear, product

_STRIP_ROWS = 1024


def far_sums(x: Tensor, quantile: float) -> Tensor:
    """Return ``D @ x`` for ``[nodes, dim]`` features.

    D holds their squared distances, with rows of length 1 and with zero for every entry up to
    the ``quantile``. That threshold is taken from one strip of random rows.
    """
    squares = x.square().sum(1)

    def distances(rows: Tensor) -> Tensor:
        strip = product(x[rows], x.T).mul_(-2).add_(squares).add_(squares[rows, None])
        return F.normalize(strip.clamp_(min=0))

    sample = distances(torch.randperm(len(x))[:_STRIP_ROWS]).flatten()
    threshold = float(sample.kthvalue(max(int(quantile * len(sample)), 1)).values)
    strips = map(distances, torch.arange(len(x)).split(_STRIP_ROWS))
    return torch.cat([product(F.threshold(strip, threshold, 0), x) for strip in strips])


def self_expression(x: Tensor, far: Tensor, weight: Tensor, alpha: float, beta: float) -> Tensor:
    """Return ``(HHᵀ − α/2 D)(HHᵀ + βI)⁻¹ H``, of shape ``[nodes, dim]``.

    Args:
        x: ``[nodes, in_dim]``.
        far: ``D @ x``.
        weight: ``[dim, in_dim]``.
        alpha: The weight of the distances.
        beta: The ridge.
    """
    gram = weight @ product(x.T, x) @ weight.T
    solved = torch.linalg.solve(gram + beta * torch.eye(len(gram), device=x.device), weight)
    return linear(x, gram @ solved) - linear(far, alpha / 2 * solved)
