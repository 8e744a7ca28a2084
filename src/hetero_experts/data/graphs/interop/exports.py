"""Copies a graph into DGL or PyG."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import torch
from scipy import sparse
from torch import Tensor

from hetero_experts.data.graphs.dgl_import import require_dgl
from hetero_experts.data.graphs.graph import Attributes, Graph, Relation
from hetero_experts.data.graphs.interop.foreign import ID, ORIGIN, PLAIN, Origin, mirrors
from hetero_experts.data.graphs.matrices import items_of, multi_hot
from hetero_experts.errors import InputError
from hetero_experts.progress import notify

_MOST_CATEGORIES = 256
_MOST_CELLS = 1_000_000_000


def to_dgl(graph: Graph, add_reverses: bool) -> Any:
    """Do the work of :meth:`Graph.to_dgl`."""
    dgl = require_dgl("Graph.to_dgl")
    if not graph.edges:
        raise InputError("DGL needs a graph with at least one relation.")
    edges = {tuple(key): _tensors(m) for key, m in _directed(graph, add_reverses).items()}
    counts = {name: len(ids) for name, ids in graph.ids.items()}
    g = dgl.heterograph({key: tuple(index) for key, (index, _) in edges.items()}, counts)
    for key, (_, weights) in edges.items():
        g.edges[key].data["weight"] = weights
    for name in graph.ids:
        g.nodes[name].data.update(_node_data(graph, name, "feat"))
    setattr(g, ORIGIN, _origin(graph))
    return g


def to_pyg(graph: Graph, add_reverses: bool) -> Any:
    """Do the work of :meth:`Graph.to_pyg`."""
    try:
        from torch_geometric.data import Data, HeteroData
    except ImportError as error:
        raise InputError(
            "Graph.to_pyg needs PyTorch Geometric: pip install torch-geometric. "
            f"Importing it failed with: {error}"
        ) from error
    edges = _directed(graph, add_reverses)
    plain = [*graph.ids] == [PLAIN.source] and set(edges) <= {PLAIN}
    data = Data() if plain else HeteroData()
    for name, ids in graph.ids.items():
        store = data if plain else data[name]
        store.update({"num_nodes": len(ids), **_node_data(graph, name, "x")})
    for relation, matrix in edges.items():
        store = data if plain else data[tuple(relation)]
        store.edge_index, store.edge_weight = _tensors(matrix)
    setattr(data, ORIGIN, _origin(graph))
    return data


def _origin(graph: Graph) -> Origin:
    return Origin(replace(graph, edges={}), tuple(graph.edges))


def _directed(graph: Graph, add_reverses: bool) -> dict[Relation, sparse.csr_array]:
    """The relations, the reverses that were folded into them, and perhaps those that they lack."""
    edges = dict(graph.edges)
    for relation, matrix in graph.edges.items():
        if name := graph.reverses.get(relation):
            edges[Relation(relation.target, name, relation.source)] = matrix.T.tocsr()
    if not add_reverses:
        return edges
    if len(edges) == len(graph.ids) == 1:
        return {relation: matrix.maximum(matrix.T).tocsr() for relation, matrix in edges.items()}
    for relation, matrix in graph.edges.items():
        if relation in graph.reverses or any(mirrors(edges, relation, r) for r in graph.edges):
            continue
        reverse = Relation(relation.target, f"rev_{relation.name}", relation.source)
        while reverse in edges:
            reverse = reverse._replace(name=f"rev_{reverse.name}")
        edges[reverse] = matrix.T.tocsr()
    return edges


def _tensors(matrix: sparse.csr_array) -> tuple[Tensor, Tensor]:
    cells = matrix.tocoo()
    index = np.stack([cells.row, cells.col]).astype(np.int64)
    return torch.from_numpy(index), torch.from_numpy(cells.data.astype(np.float32))


def numbers_of(ids: pd.Index) -> np.ndarray:
    """Whole-number ids themselves, and for any others their rows."""
    return ids.to_numpy(np.int64, copy=True) if ids.dtype.kind == "i" else np.arange(len(ids))


def _node_data(graph: Graph, name: str, key: str) -> dict[str, Tensor]:
    arrays = {ID: numbers_of(graph.ids[name])}
    if name in graph.attributes:
        if (matrix := encode(graph.attributes[name])) is None:
            notify(f"{name}: no {key!r}, as the attributes are too many, or only unique text.")
        else:
            arrays[key] = matrix.toarray()
    return {key: torch.from_numpy(array) for key, array in arrays.items()}


def encode(attributes: Attributes) -> sparse.csr_array | None:
    """Attributes as finite floats, if they give any and fit in a dense tensor."""
    if isinstance(attributes, pd.DataFrame):
        blocks = [_encode_column(column) for _, column in attributes.items()]
        attributes = sparse.hstack(blocks, format="csr")
    if not attributes.shape[1] or attributes.shape[0] * attributes.shape[1] > _MOST_CELLS:
        return None
    matrix = attributes.astype(np.float32)
    matrix.data = np.nan_to_num(matrix.data)
    return matrix


def _encode_column(column: pd.Series) -> sparse.csr_array:
    """Numbers with their median for blanks, or a 0/1 column for each frequent category."""
    if pd.api.types.is_numeric_dtype(column):
        filled = column.fillna(column.median() if column.count() else 0)
        return sparse.csr_array(filled.to_numpy(np.float32)[:, None])
    items = items_of(column)
    counts = items.value_counts().sort_index()
    frequent = counts[counts > 1].nlargest(_MOST_CATEGORIES).index.sort_values()
    return multi_hot(items, frequent, len(column))
