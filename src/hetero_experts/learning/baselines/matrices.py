"""Normalises, cuts and samples sparse adjacency matrices, whose rows are receivers.

Every draw comes from torch's generator, so that one seed settles a whole run.
"""

from typing import NamedTuple

import numpy as np
import torch
from scipy import sparse
from torch import Tensor

from hetero_experts.nn.baselines.operators import Dense, Operator, Sparse

# Above this share of edges a dense product is the faster one, if the matrix fits in a gigabyte.
_DENSE_SHARE = 0.04
_DENSE_CELLS = 2**28
_REJECTION_ROUNDS = 8


def to_operator(matrix: sparse.csr_array) -> Operator:
    """Store a matrix in the form that multiplies faster."""
    matrix = matrix.astype(np.float32, copy=False)
    if matrix.shape[0] * matrix.shape[1] < min(matrix.nnz / _DENSE_SHARE, _DENSE_CELLS):
        return Dense(torch.from_numpy(matrix.toarray()))
    ends = (torch.from_numpy(end).long() for end in (_receivers(matrix), matrix.indices))
    return Sparse(next(ends), next(ends), torch.from_numpy(matrix.data), matrix.shape)


def normalised(matrix: sparse.csr_array) -> sparse.csr_array:
    """``D^-1/2 A D^-1/2`` of a square binary matrix with self-loops."""
    counts = np.diff(matrix.indptr)
    scale = counts.astype(np.float32) ** -0.5
    cells = scale.repeat(counts) * scale[matrix.indices], matrix.indices, matrix.indptr
    return sparse.csr_array(cells, matrix.shape)


def thinned(matrix: sparse.csr_array, most: int) -> sparse.csr_array:
    """Keep the diagonal and, by weight, about ``most`` entries a row. Sums stay unbiased."""
    counts = np.diff(matrix.indptr)
    chances = np.minimum(matrix.data * most / matrix.sum(axis=1).repeat(counts), 1)
    chances[(counts <= most).repeat(counts)] = 1
    chances[_receivers(matrix) == matrix.indices] = 1
    (kept,) = (torch.rand(len(chances)).numpy() < chances).nonzero()
    cells = (
        matrix.data[kept] / chances[kept],
        matrix.indices[kept],
        kept.searchsorted(matrix.indptr),
    )
    return sparse.csr_array(cells, matrix.shape)


class Block(NamedTuple):
    """Some rows of a matrix: the ``[count]`` columns they use, and ``[rows, count]`` weights."""

    columns: Tensor
    weights: Tensor


def block(matrix: sparse.csr_array, rows: Tensor) -> Block:
    """Cut out all that some rows receive from, so that no other node need be computed."""
    part = matrix[rows.numpy()]
    (columns,) = np.bincount(part.indices, minlength=1).nonzero()
    return Block(torch.from_numpy(columns), torch.from_numpy(part[:, columns].toarray()).float())


def draw_neighbours(matrix: sparse.csr_array, rows: np.ndarray) -> np.ndarray:
    """Draw a neighbour for each of ``rows``, none of which may be empty."""
    starts = matrix.indptr[rows]
    lots = torch.rand(rows.shape, dtype=torch.float64).numpy()
    return matrix.indices[starts + (lots * (matrix.indptr[rows + 1] - starts)).astype(np.int64)]


def sample_neighbours(matrix: sparse.csr_array, count: int) -> Tensor:
    """Draw ``[rows, count]`` neighbours, with replacement if too few, and -1 if there are none."""
    counts = np.diff(matrix.indptr)
    drawn = np.full((len(counts), count), -1)
    (few,), (many,) = ((counts > 0) & (counts < count)).nonzero(), (counts >= count).nonzero()
    drawn[few] = draw_neighbours(matrix, few[:, None].repeat(count, 1))
    shuffled = (_receivers(matrix) + torch.rand(matrix.nnz, dtype=torch.float64).numpy()).argsort()
    drawn[many] = matrix.indices[shuffled[matrix.indptr[many, None] + np.arange(count)]]
    return torch.from_numpy(drawn)


class Triples:
    """Draws a neighbour and a non-neighbour for each node of a square matrix with self-loops."""

    def __init__(self, matrix: sparse.csr_array) -> None:
        self.matrix = matrix
        self.others = matrix > sparse.eye_array(matrix.shape[0], dtype=bool, format="csr")
        (self.anchors,) = np.diff(self.others.indptr).nonzero()

    def draw(self) -> Tensor:
        """Return ``[3, triples]`` nodes, leaving out those that found no non-neighbour."""
        anchors = self.anchors
        strangers, pending = np.empty_like(anchors), np.arange(len(anchors))
        for _ in range(_REJECTION_ROUNDS):
            if len(pending):
                strangers[pending] = torch.randint(self.matrix.shape[0], pending.shape).numpy()
                pending = pending[self.matrix[anchors[pending], strangers[pending]]]
        triples = np.stack([anchors, draw_neighbours(self.others, anchors), strangers])
        return torch.from_numpy(np.delete(triples, pending, axis=1))


def _receivers(matrix: sparse.csr_array) -> np.ndarray:
    return np.arange(matrix.shape[0], dtype=matrix.indices.dtype).repeat(np.diff(matrix.indptr))
