"""False pairs to set against true ones. Each keeps the source of a true pair."""

import numpy as np
from scipy import sparse

from hetero_experts.data.graphs.graph import Graph, Relation
from hetero_experts.data.metapaths.paths import steps_between
from hetero_experts.data.metapaths.reach import follow, row_blocks
from hetero_experts.data.tasks.pairs import Pairs, marks

_ATTEMPTS = 20


def uniform_negatives(
    graph: Graph, relation: Relation, edges: Pairs, rng: np.random.Generator
) -> Pairs:
    """For each edge, a uniform target that no relation links with its source.

    A source that is linked with nearly every target may get none.
    """
    taken = _taken(graph, relation, edges)
    targets, pending = np.zeros(len(edges), dtype=np.int64), np.ones(len(edges), dtype=bool)
    for _ in range(_ATTEMPTS):
        if pending.any():
            targets[pending] = rng.integers(taken.shape[1], size=pending.sum())
            pending[pending] = taken[edges.sources[pending], targets[pending]]
    return Pairs.of(edges.sources, targets, true=False)[~pending]


def two_hop_negatives(
    graph: Graph, relation: Relation, edges: Pairs, rng: np.random.Generator
) -> Pairs:
    """HGB's hard pairs: for each edge, a target that is exactly two steps from its source.

    The steps go along any relation, and along ``edges``. A source with no such target gets none.
    """
    ends, held = (relation.source, relation.target), marks(graph, relation, edges)

    def links(start: str, end: str) -> sparse.csr_array:
        extra = held if (start, end) == ends else held.T if (end, start) == ends else 0
        return (_linked(graph, start, end) + extra).astype(bool).tocsr()

    hops = [
        sparse.hstack([links(relation.source, middle) for middle in graph.ids], format="csr"),
        sparse.vstack([links(middle, relation.target) for middle in graph.ids], format="csr"),
    ]
    taken, wanted = _taken(graph, relation, edges), np.bincount(edges.sources)
    parts = []
    for sources in row_blocks(np.flatnonzero(wanted), hops):
        candidates = follow(hops, sources) > taken[sources]
        candidates.sort_indices()
        counts = np.diff(candidates.indptr)
        rows = np.repeat(np.arange(len(sources)), wanted[sources] * (counts > 0))
        targets = candidates.indices[candidates.indptr[rows] + rng.integers(counts[rows])]
        parts.append(Pairs.of(sources[rows], targets, true=False))
    return Pairs.join(*parts)


def _linked(graph: Graph, start: str, end: str) -> sparse.csr_array:
    """Whether any relation links two nodes, in either direction."""
    nothing = sparse.csr_array((len(graph.ids[start]), len(graph.ids[end])), dtype=bool)
    steps = steps_between(graph, start, end)
    return sum((step.matrix(graph).astype(bool) for step in steps), nothing)


def _taken(graph: Graph, relation: Relation, edges: Pairs) -> sparse.csr_array:
    """The pairs that cannot serve as false ones."""
    taken = _linked(graph, relation.source, relation.target) + marks(graph, relation, edges)
    if relation.source == relation.target:
        taken += sparse.eye_array(taken.shape[0], dtype=bool, format="csr")
    return taken
