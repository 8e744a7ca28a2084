"""Refuses a graph in which a meta-path restates the edges to predict.

A held-out pair leaves the relations between its two types. It would stay on a way through other
types, such as from a customer through an order to the product.
"""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from hetero_experts.data.graphs.graph import Graph, Relation
from hetero_experts.data.graphs.hashing import hash_order
from hetero_experts.data.metapaths.paths import MetaPath, Step, Steps, steps_from
from hetero_experts.errors import InputError

_SOURCES, _MOST_STEPS, _MOST_WALKS = 256, 4, 5_000_000
_FEWEST_PAIRS = 20
_MOST, _SOME = 0.8, 0.1


def refuse_restated(graph: Graph, relation: Relation) -> None:
    """Compare some sources' edges with their pairs along each path through other types."""
    edges = Step(relation).matrix(graph)
    order = hash_order(graph.ids[relation.source])
    sources = order[np.diff(edges.indptr)[order] > 0][:_SOURCES]
    start = sparse.eye_array(edges.shape[0], dtype=bool, format="csr")[sources]
    for steps, reached in _ways(graph, relation, (), start):
        true = edges[sources[: reached.shape[0]]].astype(bool)
        if relation.source == relation.target:
            reached, true = (each > start[: each.shape[0]] for each in (reached, true))
        shared = reached.multiply(true).nnz
        others = true.shape[0] * true.shape[1] - true.nnz
        if shared < _FEWEST_PAIRS or reached.nnz - shared > others / 2:
            continue
        precision, recall = shared / reached.nnz, shared / true.nnz
        mostly_edges = precision >= _MOST and recall >= _SOME
        if mostly_edges or (precision * recall >= _SOME and _is_one_relation(graph, steps)):
            raise InputError(
                f"The meta-path {MetaPath.of(graph, relation.source, steps).name} restates "
                f"'{relation}': it links {recall:.0%} of those pairs, so held-out ones "
                "would stay in the graph and give the answers away. Remove one of its relations."
            )


def _ways(
    graph: Graph, relation: Relation, before: Steps, reached: sparse.csr_array
) -> Iterator[tuple[Steps, sparse.csr_array]]:
    """Each path to the target type, and where it takes as many sources as is cheap.

    It returns to no type, and has at most one step within a type, such as a citation.
    """
    met = [relation.source, *(step.end for step in before)]
    arrived = bool(before) and met[-1] == relation.target
    for step in steps_from(graph, met[-1]):
        arrives, steps = step.end == relation.target, (*before, step)
        if step.start == step.end:
            allowed = all(each.start != each.end for each in before)
        else:
            allowed = not arrived and (arrives or step.end not in met)
        is_cut = {step.start, step.end} == {relation.source, relation.target}
        if allowed and not is_cut and len(steps) + (not arrives) <= _MOST_STEPS:
            matrix = step.matrix(graph)
            walks = np.cumsum(reached @ np.diff(matrix.indptr).astype(np.int64))
            further = (reached[: max(1, walks.searchsorted(_MOST_WALKS))] @ matrix).astype(bool)
            if arrives:
                yield steps, further
            yield from _ways(graph, relation, steps, further)


def _is_one_relation(graph: Graph, steps: Steps) -> bool:
    """Whether each node on the way belongs to one source or to one target, as an order does."""

    def is_function(step: Step) -> bool:
        counts = np.diff(step.matrix(graph).indptr)
        return np.count_nonzero(counts) >= _MOST * counts.sum()

    return any(
        all(map(is_function, [*(step.back for step in steps[:free]), *steps[free + 1 :]]))
        for free in range(len(steps))
    )
