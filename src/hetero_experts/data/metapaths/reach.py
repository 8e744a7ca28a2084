"""Which nodes a walk connects: exactly for some rows, a few for every row, or as an estimate."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
from scipy import sparse

from hetero_experts.data.graphs.graph import Graph
from hetero_experts.data.graphs.hashing import hash_ids, hash_order
from hetero_experts.data.graphs.matrices import adjacency
from hetero_experts.data.metapaths.paths import Step, Steps

_SAMPLE_ROWS = 512
_MOST_CROSSINGS = 1_000_000_000
_BLOCK_CELLS = 30_000_000


class Reach:
    """Estimates the size of walks that start at one node type, from one sample of its nodes."""

    def __init__(self, graph: Graph, node_type: str) -> None:
        self._graph = graph
        self._links: dict[Step, sparse.csr_array] = {}
        self.num_nodes = len(graph.ids_of(node_type))
        widest = max(len(ids) for ids in graph.ids.values())
        size = int(np.clip(_BLOCK_CELLS // max(widest, 1), 16, _SAMPLE_ROWS))
        self._order = hash_order(graph.ids[node_type])
        self._sample = self._order[:size]

    def estimate_pairs(self, walk: Steps) -> int:
        """Estimate how many pairs of nodes the walk connects, without building its matrix."""
        if not walk:
            return self.num_nodes
        if len(walk) == 1:
            return int(self._step(walk[0]).nnz)
        links = [self._step(step) for step in walk]
        # From one node, a walk may cross every edge of its later steps.
        sample = self._sample[: max(_MOST_CROSSINGS // (sum(m.nnz for m in links[1:]) + 1), 8)]
        return round(follow(links, sample).nnz * self.num_nodes / len(sample))

    def estimate_skewed_pairs(self, walk: Steps) -> int:
        """Estimate the same from nodes drawn in proportion to a bound on what they reach.

        An even sample can miss a hub that links few of the nodes but most of the pairs.
        """
        links = [self._step(step) for step in walk]
        ends = links[-1].shape[1]
        bounds = np.ones(ends)
        for matrix in reversed(links):
            bounds = np.minimum(matrix @ bounds, ends)
        totals = bounds[self._order].cumsum()
        if not totals[-1]:
            return 0
        marks = (np.arange(len(self._sample)) + 0.5) / len(self._sample) * totals[-1]
        rows = self._order[totals.searchsorted(marks)]
        return round(totals[-1] * np.mean(np.diff(follow(links, rows).indptr) / bounds[rows]))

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


def sample_ends(graph: Graph, walk: Steps, count: int) -> sparse.csr_array:
    """Link each node to the ends of ``count`` random walks: a boolean ``[starts, ends]`` matrix.

    Every choice is a hash of the start's id, the walk's number and the step, among neighbours in
    the order of their lots. The result therefore depends on ids and edges, and not on rows.
    """
    # From the last step to the first, keep only the nodes from which the walk can be finished.
    alive = np.ones(len(graph.ids[walk[-1].end]), dtype=bool)
    choices = []
    for step in reversed(walk):
        order = hash_order(graph.ids[step.end])
        order = order[alive[order]]
        links = step.matrix(graph).astype(bool).tocsc()[:, order].tocsr()  # with sorted columns
        degrees = np.diff(links.indptr)
        choices.append((links.indptr, degrees.astype(np.uint64), order[links.indices]))
        alive = degrees > 0

    starts = nodes = np.flatnonzero(alive).repeat(count)
    lots = hash_ids(graph.ids[walk[0].start], seed=0)[alive]
    draws = (lots[:, None] + np.arange(count, dtype=np.uint64)).ravel()
    for offsets, degrees, neighbours in reversed(choices):
        draws = pd.util.hash_array(draws)
        nodes = neighbours[offsets[nodes] + (draws % degrees[nodes]).astype(np.int64)]
    shape = len(alive), len(graph.ids[walk[-1].end])
    return adjacency(starts, nodes, shape).astype(bool)
