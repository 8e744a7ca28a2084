"""Sparse matrices that average over a step's neighbours."""

import numpy as np
import torch
from scipy import sparse
from torch.nn import functional as F


def row_normalise(weights: sparse.csr_array) -> sparse.csr_array:
    """Scale each row to sum to 1."""
    totals = np.repeat(weights.sum(axis=1), np.diff(weights.indptr))
    return sparse.csr_array((weights.data / totals, weights.indices, weights.indptr), weights.shape)


def spmm(operator: sparse.csr_array, dense: np.ndarray) -> np.ndarray:
    """``operator @ dense``, by the kernel that is several times faster at it than SciPy's."""
    return F.embedding_bag(
        torch.from_numpy(operator.indices),
        torch.from_numpy(dense),
        torch.from_numpy(operator.indptr),
        mode="sum",
        per_sample_weights=torch.from_numpy(operator.data),
        include_last_offset=True,
    ).numpy()
