"""A sparse matrix's leading singular vectors, by randomised subspace iteration.

See Halko et al., https://arxiv.org/abs/0909.4061, algorithm 4.4. scikit-learn's version spends its
time in SciPy's products and factorisations, which use one core.
"""

import numpy as np
import torch
from scipy import sparse

from hetero_experts.data.metapaths.operators import spmm
from hetero_experts.nn.kernels import product

_SPARE_VECTORS = 10
_BLOCK_ROWS = 16_384
_ROUNDING = 1e-13  # of the largest squared singular value, in float32 products


def truncated_svd(
    matrix: sparse.csr_array, count: int, iterations: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return at most ``count`` singular values and their right vectors, ``[columns, count]``."""
    matrix = matrix.astype(np.float32, copy=False)
    is_wide = matrix.shape[0] < matrix.shape[1]
    tall, wide = (matrix, matrix.T.tocsr())[:: -1 if is_wide else 1]
    size = tall.shape[1], count + _SPARE_VECTORS
    right = np.random.RandomState(0).normal(size=size).astype(np.float32)
    if size[0] <= size[1]:  # the whole space is no larger than a sample of it
        right, iterations = np.eye(size[0], dtype=np.float32), 0
    for _ in range(iterations):
        right = _orthonormal(spmm(wide, spmm(tall, right)))[0]
    left = _orthonormal(spmm(tall, right))[0]
    right, values, turn = _orthonormal(spmm(wide, left))
    left = left @ turn[:, :count]
    vectors, others = (left, right[:, :count]) if is_wide else (right[:, :count], left)
    signs = np.sign(others[np.abs(others).argmax(0), np.arange(others.shape[1])])
    return values[:count], vectors * signs


def _orthonormal(columns: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The SVD of a tall array, from its Gram matrix, without directions that are only rounding."""
    x = torch.from_numpy(columns)
    gram = sum(block.T @ block for block in map(torch.Tensor.double, x.split(_BLOCK_ROWS)))
    squares, turn = (each.flip(-1) for each in torch.linalg.eigh(gram))
    kept = squares > _ROUNDING * squares[0]
    values, turn = squares[kept].sqrt(), turn[:, kept]
    return product(x, (turn / values).float()).numpy(), values.numpy(), turn.float().numpy()
