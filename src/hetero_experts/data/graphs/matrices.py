"""Sparse matrices from edges and from columns."""

import numpy as np
import pandas as pd
from scipy import sparse

from hetero_experts.errors import InputError


def adjacency(
    sources: np.ndarray,
    targets: np.ndarray,
    shape: tuple[int, int],
    weights: np.ndarray | None = None,
) -> sparse.csr_array:
    """Build a relation's matrix from the rows of its edges' ends. Repeated edges add up."""
    for rows, count in zip((sources, targets), shape, strict=True):
        outside = rows[(rows < 0) | (rows >= count)]
        if len(outside):
            raise InputError(f"An edge names node {outside[0]}, outside 0 to {count - 1}.")
    weights = np.ones(len(sources)) if weights is None else weights
    if not (np.isfinite(weights) & (weights > 0)).all():
        raise InputError("Edge weights must be positive numbers.")
    ends = sources.astype(np.int32), targets.astype(np.int32)
    return sparse.coo_array((weights.astype(np.float32), ends), shape=shape).tocsr()


def same(first: sparse.csr_array, second: sparse.csr_array) -> bool:
    """Whether two matrices are equal."""
    return first.shape == second.shape and first.nnz == second.nnz and not (first != second).nnz


def items_of(column: pd.Series) -> pd.Series:
    """Each value of a column whose cells may be lists, indexed by its cell's position."""
    return column.reset_index(drop=True).explode().dropna()


def multi_hot(items: pd.Series, known: pd.Index, rows: int) -> sparse.csr_array:
    """Count how often each row has each known value, among the result of :func:`items_of`."""
    places = known.get_indexer(items)
    return adjacency(items.index.to_numpy()[places >= 0], places[places >= 0], (rows, len(known)))
