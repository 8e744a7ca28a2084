"""Another library's graph in terms that DGL and PyG share, and their customary names."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse
from torch import Tensor

from hetero_experts.data.graphs.dgl_import import require_dgl
from hetero_experts.data.graphs.graph import Graph, Relation
from hetero_experts.data.graphs.matrices import same
from hetero_experts.errors import InputError

FEATURES = ("feat", "x", "h", "feats", "feature", "features", "attr")
WEIGHTS = ("weight", "edge_weight", "w")
ANSWERS = re.compile(r"y|(.*_)?(labels?|masks?)", re.IGNORECASE)
ID, ORIGIN = "node_id", "hetero_experts"
PLAIN = Relation("node", "to", "node")


@dataclass(frozen=True, eq=False, repr=False)
class Origin:
    """What tensors cannot hold, kept on the other library's graph: all but the edges."""

    graph: Graph
    relations: tuple[Relation, ...]

    def __repr__(self) -> str:
        return "<ids and attributes>"


@dataclass(frozen=True, eq=False)
class Foreign:
    """Another library's graph, in terms that both share.

    Attributes:
        counts: The number of nodes of each type.
        ends: The source and target of each relation's edges.
        node_data: Each type's tensors by name.
        edge_data: Each relation's.
        origin: What ``to_dgl`` or ``to_pyg`` left on it, if anything.
    """

    counts: dict[str, int]
    ends: dict[Relation, Any]
    node_data: dict[str, dict[str, Any]]
    edge_data: dict[Relation, dict[str, Any]]
    origin: object


def read_dgl(g: Any) -> Foreign:
    """Look into a ``DGLGraph``."""
    if not isinstance(g, require_dgl("Graph.from_dgl").DGLGraph) or g.is_block:
        raise InputError(f"from_dgl takes a whole DGLGraph, not {type(g).__name__}.")
    return Foreign(
        {name: g.num_nodes(name) for name in g.ntypes},
        {Relation(*key): g.edges(etype=key) for key in g.canonical_etypes},
        {name: dict(g.nodes[name].data) for name in g.ntypes},
        {Relation(*key): dict(g.edges[key].data) for key in g.canonical_etypes},
        getattr(g, ORIGIN, None),
    )


def read_pyg(data: Any) -> Foreign:
    """Look into PyG's ``HeteroData`` or ``Data``."""
    if not hasattr(data, "edge_stores"):
        raise InputError(f"from_pyg takes HeteroData or Data, not {type(data).__name__}.")
    if hasattr(data, "node_items"):
        nodes = {name: dict(store) for name, store in data.node_items()}
        edges = {Relation(*key): dict(store) for key, store in data.edge_items()}
    else:
        values = {key: value for key, value in data.to_dict().items() if key != ORIGIN}
        of_edges = [key for key in values if key.startswith(("edge_", "adj")) or key in WEIGHTS]
        edges = {PLAIN: {key: values.pop(key) for key in of_edges}} if of_edges else {}
        nodes = {PLAIN.source: values}
    ends, seen = {}, dict.fromkeys(nodes, 0)
    for relation, values in edges.items():
        if "edge_index" not in values and any(key.startswith("adj") for key in values):
            raise InputError(f"{relation}: give the edges as edge_index, not as a sparse tensor.")
        index = as_array(values.pop("edge_index", np.zeros((2, 0))))
        if index.size and (index.ndim != 2 or len(index) != 2):
            raise InputError(f"{relation}: edge_index must be [2, edges], not {[*index.shape]}.")
        ends[relation] = index = index.reshape(2, -1).astype(np.int64)
        for name, rows in zip((relation.source, relation.target), index, strict=True):
            seen[name] = max(seen.get(name, 0), int(rows.max(initial=-1)) + 1)
    nodes = {name: nodes.get(name, {}) for name in seen}
    counts = {name: _count_nodes(values, seen[name]) for name, values in nodes.items()}
    return Foreign(counts, ends, nodes, edges, getattr(data, ORIGIN, None))


def _count_nodes(values: dict[str, Any], in_edges: int) -> int:
    if (count := values.pop("num_nodes", None)) is not None:
        return int(count)
    lengths = {key: len(value) for key, value in values.items() if getattr(value, "ndim", 0)}
    sure = [lengths[key] for key in (ID, *FEATURES, "pos") if key in lengths]
    likely = [count for key, count in lengths.items() if ANSWERS.fullmatch(key)]
    return sure[0] if sure else max([in_edges, *likely])


def as_array(values: Any) -> np.ndarray:
    """Copy a tensor or a list into an array."""
    if not isinstance(values, Tensor):
        return np.array(values)
    dense = values.detach().cpu().to_dense()
    return (dense.float() if dense.is_floating_point() else dense).numpy().copy()


def mirrors(edges: Mapping[Relation, sparse.csr_array], one: Relation, other: Relation) -> bool:
    """Whether one relation is exactly the reverse of the other."""
    return (
        (one.source, one.target) == (other.target, other.source)
        and (edges[one].nnz > 0 or other.name == f"rev_{one.name}")
        and same(edges[one].T, edges[other])
    )
