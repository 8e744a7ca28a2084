"""Pairs of nodes: to and from the user's ids, and their removal from a graph."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from hetero_experts.data.graphs.graph import Graph, Relation
from hetero_experts.errors import InputError, lookup
from hetero_experts.storage import storable


@storable("pairs")
@dataclass(frozen=True, eq=False)
class Pairs:
    """Pairs of nodes by their rows, and whether each is an edge."""

    sources: np.ndarray
    targets: np.ndarray
    true: np.ndarray

    @classmethod
    def of(cls, sources: np.ndarray, targets: np.ndarray, *, true: bool) -> "Pairs":
        """Pairs that are all true or all false."""
        return cls(sources.astype(np.int64), targets.astype(np.int64), np.full(len(sources), true))

    @classmethod
    def join(cls, *parts: "Pairs") -> "Pairs":
        return cls(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))

    @classmethod
    def from_frame(cls, graph: Graph, relation: Relation, frame: pd.DataFrame) -> "Pairs":
        """Read the ids in a table's first two columns."""
        if not isinstance(frame, pd.DataFrame) or frame.shape[1] < 2:
            raise InputError(
                f"Give pairs as a DataFrame whose first two columns hold {relation.source!r} and "
                f"{relation.target!r} ids."
            )
        sources = graph.rows(relation.source, frame.iloc[:, 0])
        return cls.of(sources, graph.rows(relation.target, frame.iloc[:, 1]), true=True)

    def to_frame(self, graph: Graph, relation: Relation) -> pd.DataFrame:
        """The ids, as ``source`` and ``target``."""
        sources, targets = graph.ids[relation.source], graph.ids[relation.target]
        return pd.DataFrame({"source": sources[self.sources], "target": targets[self.targets]})

    def __len__(self) -> int:
        return len(self.true)

    def __getitem__(self, chosen: Any) -> "Pairs":
        return Pairs(self.sources[chosen], self.targets[chosen], self.true[chosen])

    def summary(self) -> pd.DataFrame:
        return pd.DataFrame({"true": [self.true.sum()], "false": [(~self.true).sum()]})


def find_relation(graph: Graph, written: str | tuple[str, str, str]) -> Relation:
    """Find a relation by its ``(source type, name, target type)``, or by a name that is unique."""
    names = [relation.name for relation in graph.edges]
    known = {str(relation): relation for relation in graph.edges}
    if isinstance(written, str):
        known |= {each.name: each for each in graph.edges if names.count(each.name) == 1}
        return lookup(known, written, "relation")
    return lookup(known, " ".join(map(str, written)), "relation")


def edges_of(graph: Graph, relation: Relation) -> Pairs:
    """A relation's edges."""
    return Pairs.of(*graph.edges[relation].nonzero(), true=True)


def marks(graph: Graph, relation: Relation, pairs: Pairs) -> sparse.csr_array:
    """The true pairs as a boolean matrix, which within one type has both directions."""
    edges, shape = pairs[pairs.true], graph.edges[relation].shape
    matrix = sparse.csr_array((edges.true, (edges.sources, edges.targets)), shape=shape)
    return matrix + matrix.T if relation.source == relation.target else matrix


def without(graph: Graph, relation: Relation, pairs: Pairs) -> Graph:
    """Remove the true pairs, in both directions, from every relation between their two types."""
    cut = marks(graph, relation, pairs)
    masks = {(relation.target, relation.source): cut.T, (relation.source, relation.target): cut}
    edges = dict(graph.edges)
    for other, matrix in graph.edges.items():
        if (mask := masks.get((other.source, other.target))) is not None:
            kept = matrix - matrix.multiply(mask)
            indices = (each.astype(matrix.indices.dtype) for each in (kept.indices, kept.indptr))
            edges[other] = sparse.csr_array((kept.data, *indices), shape=matrix.shape)
    return replace(graph, edges=edges)
