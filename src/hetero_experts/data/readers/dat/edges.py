"""Reads ``link.dat`` into one matrix for each relation."""

from collections import defaultdict

import numpy as np
from scipy import sparse

from hetero_experts.data.graphs.graph import Relation
from hetero_experts.data.graphs.matrices import adjacency, same
from hetero_experts.data.readers.archives import Folder, member
from hetero_experts.data.readers.dat.folders import read_batches
from hetero_experts.data.readers.dat.info import Info
from hetero_experts.data.readers.dat.nodes import Nodes
from hetero_experts.data.readers.faults import reading

COLUMNS = {"source": np.int64, "target": np.int64, "relation": np.int64, "weight": np.float64}

Numbered = dict[int, tuple[Relation, sparse.csr_array]]


def read_edges(folder: Folder, nodes: Nodes, info: Info) -> Numbered:
    """Return every relation and its matrix, in the order of their numbers.

    Only 12 bytes of each edge outlive its batch, as a file may have hundreds of millions.
    """
    ends: dict[int, tuple[str, str]] = {}
    parts: dict[int, list[tuple[np.ndarray, ...]]] = defaultdict(list)
    edges = {}
    with member(folder, "link.dat") as file:
        for batch in read_batches(file, COLUMNS):
            for number, rows in batch.groupby("relation"):
                source, target = ends.get(number, ("", ""))
                with reading(f"relation {number}"):
                    source, sources = nodes.rows(rows["source"], source)
                    target, targets = nodes.rows(rows["target"], target)
                ends[number] = source, target
                parts[number].append((sources, targets, rows["weight"].to_numpy(np.float32)))
        for number, (source, target) in sorted(ends.items()):
            sources, targets, weights = map(np.concatenate, zip(*parts.pop(number), strict=True))
            with reading(f"relation {number}"):
                shape = len(nodes.ids[source]), len(nodes.ids[target])
                matrix = adjacency(sources, targets, shape, weights)
            edges[number] = info.relation(number, source, target), matrix
    return edges


def without_reverses(edges: Numbered, notes: list[str], keep: int | None = None) -> Numbered:
    """Leave out each relation that reverses an earlier one or ``keep``, and part namesakes."""
    kept: Numbered = {}
    for number in sorted(edges, key=lambda number: number != keep):
        relation, matrix = edges[number]
        for earlier, other in kept.values():
            turned = (earlier.target, earlier.source) == (relation.source, relation.target)
            if turned and same(matrix, other.T):
                notes.append(
                    f"{relation}: left out, as its {matrix.nnz:,} edges reverse {earlier}."
                )
                break
        else:
            if any(relation == earlier for earlier, _ in kept.values()):
                relation = relation._replace(name=f"{relation.name}_{number}")
            kept[number] = relation, matrix
    return dict(sorted(kept.items()))
