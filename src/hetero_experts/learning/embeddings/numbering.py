"""One numbering for the nodes of all types, so that one table holds all their vectors."""

from itertools import accumulate
from typing import NamedTuple

import numpy as np

from hetero_experts.data.graphs.graph import Graph


class Edges(NamedTuple):
    """All the edges of a graph.

    Attributes:
        ends: The numbers of each edge's source and target, ``[edges, 2]``.
        relations: The position of its relation in ``graph.edges``.
        weights: Its weight.
    """

    ends: np.ndarray
    relations: np.ndarray
    weights: np.ndarray


def count_nodes(graph: Graph) -> int:
    """Count the nodes of all types."""
    return sum(map(len, graph.ids.values()))


def first_numbers(graph: Graph) -> dict[str, int]:
    """Return the number of each type's first node. The others follow in row order."""
    return dict(zip(graph.ids, accumulate(map(len, graph.ids.values()), initial=0), strict=False))


def list_edges(graph: Graph) -> Edges:
    """List the edges of all relations."""
    first = first_numbers(graph)
    parts = []
    for position, (relation, matrix) in enumerate(graph.edges.items()):
        links = matrix.tocoo()
        ends = np.c_[links.row + first[relation.source], links.col + first[relation.target]]
        parts.append((ends, np.full(links.nnz, position, dtype=np.int32), links.data))
    return Edges(*map(np.concatenate, zip(*parts, strict=True)))
