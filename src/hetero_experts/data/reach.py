"""Which nodes a walk connects: exactly for some rows, or estimated from a sample."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy import sparse

from hetero_experts.data.graph import Graph
from hetero_experts.data.metapaths import Step, Walk
from hetero_experts.data.tasks import draw_lots

_SAMPLE_ROWS = 512
_BLOCK_CELLS = 30_000_000


class Reach:
    """Estimates the size of walks that start at one node type, from one sample of its nodes."""

    def __init__(self, graph: Graph, node_type: str) -> None:
        self._graph = graph
        self._links: dict[Step, sparse.csr_array] = {}
        self.num_nodes = len(graph.ids_of(node_type))
        widest = max(len(ids) for ids in graph.ids.values())
        size = int(np.clip(_BLOCK_CELLS // max(widest, 1), 16, _SAMPLE_ROWS))
        self._sample = np.argsort(draw_lots(graph.ids[node_type], seed=0))[:size]

    def estimate_pairs(self, walk: Walk) -> int:
        """Estimate how many pairs of nodes the walk connects, without building its matrix."""
        if not walk:
            return self.num_nodes
        if len(walk) == 1:
            return int(self._step(walk[0]).nnz)
        reached = follow([self._step(step) for step in walk], self._sample)
        return round(reached.nnz * self.num_nodes / len(self._sample))

    def _step(self, step: Step) -> sparse.csr_array:
        if step not in self._links:
            self._links[step] = step.matrix(self._graph).astype(bool)
        return self._links[step]


def follow(matrices: Sequence[sparse.csr_array], rows: np.ndarray) -> sparse.csr_array:
    """Some rows of a product of sparse matrices."""
    product = matrices[0][rows]
    for matrix in matrices[1:]:
        product = product @ matrix
    return product


def row_blocks(rows: np.ndarray, matrices: Sequence[sparse.csr_array]) -> Iterator[np.ndarray]:
    """Split ``rows`` so that :func:`follow` holds a bounded number of cells at a time."""
    # The walks from a row, up to the number of possible ends, bound the cells of each product.
    cells = np.ones(len(rows))
    for length in range(1, len(matrices) + 1):
        walks = np.ones(matrices[length - 1].shape[1])
        for matrix in reversed(matrices[:length]):
            walks = matrix.astype(bool) @ walks
        cells = np.maximum(cells, np.minimum(walks[rows], matrices[length - 1].shape[1]))
    block = cells.cumsum() // _BLOCK_CELLS
    yield from np.split(rows, np.flatnonzero(np.diff(block)) + 1)
