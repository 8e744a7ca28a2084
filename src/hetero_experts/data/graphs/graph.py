"""The one graph type: typed nodes under the user's ids, and weighted relations between them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype
from scipy import sparse

from hetero_experts.errors import InputError, lookup, preview
from hetero_experts.progress import notify
from hetero_experts.storage import fingerprint, storable

Names = str | Sequence[str]
Attributes: TypeAlias = pd.DataFrame | sparse.csr_array


@storable("relation")
class Relation(NamedTuple):
    """A type of edge. It equals the plain tuple ``(source, name, target)``."""

    source: str
    name: str
    target: str

    def __str__(self) -> str:
        return f"{self.source} {self.name} {self.target}"


@storable("graph")
@dataclass(frozen=True, eq=False, repr=False)
class Graph:
    """A heterogeneous graph. It holds no labels, and is never changed once built.

    Attributes:
        ids: For each node type, the user's ids. A node's position here is its *row*.
        edges: For each relation, its ``[num_sources, num_targets]`` matrix of positive weights.
            Only one direction is stored; meta-paths walk a relation both ways.
        attributes: For each type that has any, a table or a numeric matrix with one row per node.
        metapaths: Meta-paths that the user named, to be used instead of derived ones. Each is
            a sequence of node types and relation names, or those joined by hyphens.
        notes: What was dropped, added or merged while building the graph, with counts.
        reverses: For each relation that DGL or PyG also stored backwards, that copy's name.
    """

    ids: dict[str, pd.Index]
    edges: dict[Relation, sparse.csr_array]
    attributes: dict[str, Attributes] = field(default_factory=dict)
    metapaths: tuple[str | tuple[str, ...], ...] = ()
    notes: tuple[str, ...] = ()
    reverses: dict[Relation, str] = field(default_factory=dict)

    @classmethod
    def from_frames(
        cls,
        nodes: Mapping[str, pd.DataFrame] | None = None,
        edges: Mapping[tuple[str, str, str], pd.DataFrame] | None = None,
        *,
        unlisted: Literal["drop", "add"] = "drop",
        metapaths: Iterable[str | Sequence[str]] = (),
    ) -> "Graph":
        """Build a graph from tables.

        Args:
            nodes: For each type, a table whose index holds the ids and whose columns are
                attributes: numbers, dates, categories or lists of categories. Types that are
                not given here consist of the ids that the edges mention.
            edges: For each ``(source type, name, target type)``, a table whose first two columns
                hold the source and target ids. A further column named ``weight`` holds the edges'
                weights, which are otherwise 1. Repeated rows add up.
            unlisted: What becomes of an edge to an id that its node table lacks: it is dropped,
                or the node is added without attributes. ``notes`` counts them either way.
            metapaths: Meta-paths to use instead of derived ones, such as ``"paper-author-paper"``.
        """
        from hetero_experts.data.graphs.columns import unparsed_text
        from hetero_experts.data.graphs.frames import build_graph  # it imports this module

        if not all(isinstance(tables, Mapping | None) for tables in (nodes, edges)):
            raise InputError("Give nodes and edges as dictionaries of DataFrames, by their types.")
        paths = [metapaths] if isinstance(metapaths, str) else metapaths
        return build_graph(nodes or {}, edges or {}, unlisted, paths, unparsed_text(nodes or {}))

    @classmethod
    def from_dgl(
        cls,
        g: Any,
        *,
        features: Names | None = None,
        weights: Names | None = None,
        ids: Mapping[str, Iterable[object]] | None = None,
        fold_reverses: bool = True,
    ) -> "Graph":
        """Copy a ``DGLGraph``. Labels and masks are never read; ``notes`` names what was ignored.

        Args:
            g: A homogeneous or heterogeneous graph.
            features: The node data that become attributes, side by side. Unset: the first of
                ``feat``, ``x``, ``h``, ``feats``, ``feature``, ``features`` and ``attr``.
            weights: The edge data that hold weights. Unset: ``weight``, ``edge_weight`` or ``w``.
            ids: For some types, the id of each node. Unset: ``node_id``, or else its number.
            fold_reverses: Store a relation and its exact reverse as one, since meta-paths walk
                each relation both ways. ``to_dgl`` and ``to_pyg`` write both again.
        """
        from hetero_experts.data.graphs import interop  # it imports this module, and torch

        return interop.assemble(interop.read_dgl(g), features, weights, ids, fold_reverses)

    @classmethod
    def from_pyg(
        cls,
        data: Any,
        *,
        features: Names | None = None,
        weights: Names | None = None,
        ids: Mapping[str, Iterable[object]] | None = None,
        fold_reverses: bool = True,
    ) -> "Graph":
        """Copy PyG's ``HeteroData`` or ``Data``, with the options of :meth:`from_dgl`.

        ``Data`` becomes the type ``node`` and the relation ``to``.
        """
        from hetero_experts.data.graphs import interop

        return interop.assemble(interop.read_pyg(data), features, weights, ids, fold_reverses)

    def to_dgl(self, *, add_reverses: bool = False) -> Any:
        """Copy into a ``DGLGraph`` with ``node_id``, ``feat`` and ``weight``.

        Args:
            add_reverses: Let messages pass both ways, by a ``rev_`` relation for each that has no
                reverse. A homogeneous graph is made symmetric instead.
        """
        from hetero_experts.data.graphs import interop

        return interop.to_dgl(self, add_reverses)

    def to_pyg(self, *, add_reverses: bool = False) -> Any:
        """Copy into ``HeteroData`` with ``node_id``, ``x`` and ``edge_weight``, as :meth:`to_dgl`.

        A graph that came from ``Data`` becomes ``Data`` again.
        """
        from hetero_experts.data.graphs import interop

        return interop.to_pyg(self, add_reverses)

    @cached_property
    def fingerprint(self) -> str:
        """A digest of the nodes, edges and attributes."""
        return fingerprint([self.ids, self.edges, self.attributes])

    @cached_property
    def _backwards(self) -> dict[Relation, sparse.csr_array]:
        return {}

    def backwards(self, relation: Relation) -> sparse.csr_array:
        """A relation's transposed weights or, within one type, the larger of both directions'."""
        if relation not in self._backwards:
            weights = self.edges[relation]
            both = weights.maximum(weights.T) if relation.source == relation.target else weights.T
            self._backwards[relation] = both.tocsr()
        return self._backwards[relation]

    def ids_of(self, node_type: str) -> pd.Index:
        """Return the ids of one node type, in row order."""
        return lookup(self.ids, node_type, "node type")

    def rows(self, node_type: str, ids: Iterable[object]) -> np.ndarray:
        """Return the row of each id, and refuse ids that the graph lacks."""
        known = self.ids_of(node_type)
        if isinstance(ids, pd.DataFrame):
            raise InputError("Give ids as a list, an array or an index, not as a DataFrame.")
        if not isinstance(ids, pd.Index | pd.Series | np.ndarray) and hasattr(ids, "tolist"):
            ids = ids.tolist()  # a tensor
        wanted = pd.Index(ids if pd.api.types.is_list_like(ids) else [ids], tupleize_cols=False)
        rows = known.get_indexer(wanted)
        if (rows < 0).any():
            raise InputError(
                f"The graph has no {node_type!r} with the id "
                f"{preview(map(repr, wanted[rows < 0].unique()))}. "
                f"Its ids look like {', '.join(map(repr, known[:2]))}."
            )
        return rows

    @cached_property
    def _pointed_out(self) -> set[str]:
        return set()

    def recognise(self, node_type: str, known: pd.Index) -> np.ndarray:
        """Return each node's position among the ids that a fitted model knows, or -1."""
        ids = self.ids_of(node_type)
        if len(ids) and len(known) and is_numeric_dtype(ids) != is_numeric_dtype(known):
            raise InputError(
                f"The model knows {node_type!r} ids like {known[:1].item()!r}, and this graph has "
                f"{ids[:1].item()!r}. Numbers and text never match: convert them."
            )
        positions = known.get_indexer(ids)
        found = np.count_nonzero(positions >= 0)
        if found < len(known) / 2 and node_type not in self._pointed_out:
            self._pointed_out.add(node_type)
            notify(
                f"This graph has {f'only {found:,}' if found else 'none'} of the {len(known):,} "
                f"{node_type!r} ids that the model learned from. Keep the old nodes and their "
                "ids, or it will do worse."
            )
        return positions

    def summary(self) -> pd.DataFrame:
        """Count the nodes and attributes of each type and the edges of each relation."""
        widths = {name: table.shape[1] for name, table in self.attributes.items()}
        nodes = [("nodes", name, len(ids), widths.get(name, 0)) for name, ids in self.ids.items()]
        edges = [("edges", str(name), matrix.nnz, 0) for name, matrix in self.edges.items()]
        return pd.DataFrame(nodes + edges, columns=["kind", "type", "count", "attributes"])

    def __repr__(self) -> str:
        nodes = ", ".join(f"{name}: {len(ids):,}" for name, ids in self.ids.items())
        edges = ", ".join(f"{name}: {matrix.nnz:,}" for name, matrix in self.edges.items())
        return f"Graph(nodes: {{{nodes}}}, edges: {{{edges}}})"


def as_graph(value: object) -> Graph:
    """Refuse anything else that was passed for a graph."""
    if not isinstance(value, Graph):
        hint = " Pass its .graph." if hasattr(type(value), "graph") else ""
        raise InputError(f"The graph must be a Graph, not {type(value).__name__}.{hint}")
    return value
