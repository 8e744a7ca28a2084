"""Builds a graph from tables of ids, and counts what does not join."""

from collections.abc import Container, Iterable, Mapping, Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pandas.api import types
from scipy import sparse

from hetero_experts.data.graphs.columns import holds_numbers, typed_columns
from hetero_experts.data.graphs.graph import Graph, Relation
from hetero_experts.data.graphs.matrices import adjacency
from hetero_experts.data.graphs.type_names import check_type_names
from hetero_experts.errors import InputError, preview, unknown_name
from hetero_experts.progress import notify

# Weights are kept as float32, in which their sums and reciprocals must stay finite.
_LIGHTEST, _HEAVIEST = 1e-30, 1e30

_Edges = tuple[pd.Index, pd.Index, np.ndarray]


def build_graph(
    nodes: Mapping[str, pd.DataFrame],
    edges: Mapping[tuple[str, str, str], pd.DataFrame],
    unlisted: str,
    metapaths: Iterable[str | Sequence[str]],
    earlier_notes: Iterable[str] = (),
) -> Graph:
    """Do the work of :meth:`Graph.from_frames`, and add to a reader's ``earlier_notes``."""
    if unlisted not in ("drop", "add"):
        raise unknown_name("value of `unlisted`", unlisted, ["drop", "add"])
    notes = list(dict.fromkeys(earlier_notes))
    ids = {name: _listed_ids(name, table) for name, table in nodes.items()}
    pairs = {_relation(key): _usable_edges(key, table, notes) for key, table in edges.items()}

    for name, mentioned in _mentioned_ids(pairs, () if unlisted == "add" else ids).items():
        if name not in ids:
            ids[name] = mentioned
        elif len(new := mentioned.difference(ids[name], sort=False)):
            ids[name] = _united(name, [ids[name], new])
            notes.append(f"{name}: added {len(new):,} nodes that only the edges mention.")

    notes += check_type_names(ids, nodes.keys(), {end for each in pairs for end in each[::2]})
    graph = Graph(
        ids=ids,
        edges={relation: _join(relation, *ends, ids, notes) for relation, ends in pairs.items()},
        attributes={
            name: typed_columns(name, table.reindex(ids[name]))
            for name, table in nodes.items()
            if table.shape[1]
        },
        metapaths=tuple(path if isinstance(path, str) else tuple(path) for path in metapaths),
        notes=tuple(notes),
    )
    for note in notes:
        notify(note)
    return graph


def _relation(key: tuple[str, str, str]) -> Relation:
    if not (isinstance(key, tuple) and len(key) == 3 and all(isinstance(k, str) for k in key)):
        raise InputError(f"Name each edge table as (source type, name, target type), not {key!r}.")
    return Relation(*key)


def _one_kind(node_type: str, values: pd.Index | pd.Series) -> pd.Index:
    """Copy ids into an index that holds only whole numbers or only text, where it can."""
    if isinstance(values, pd.MultiIndex):
        raise InputError(f"The ids of {node_type!r} have several levels. Join them into one.")
    ids = pd.Index(values, copy=True, tupleize_cols=False).rename(None)
    if isinstance(ids, pd.CategoricalIndex):
        ids = ids.astype(ids.categories.dtype)
    ids = ids.infer_objects()
    if types.is_integer_dtype(ids) or (types.is_float_dtype(ids) and (ids % 1 == 0).all()):
        return ids if ids.dtype == np.uint64 else ids.astype(np.int64)  # blanks make floats
    if ids.dtype == object and len(ids):
        kinds = sorted({type(each).__name__ for each in ids})
        raise InputError(
            f"The ids of {node_type!r} must be all numbers or all text, not {preview(kinds)}."
        )
    return ids


def _listed_ids(node_type: str, table: pd.DataFrame) -> pd.Index:
    if not isinstance(table, pd.DataFrame):
        raise InputError(f"The nodes of {node_type!r} must be a DataFrame whose index holds ids.")
    if table.index.nlevels == 1 and table.index.hasnans:
        raise InputError(f"{table.index.isna().sum():,} rows of {node_type!r} have no id.")
    ids = _one_kind(node_type, table.index)
    if not ids.is_unique:
        repeated = preview(map(repr, ids[ids.duplicated()].unique()))
        raise InputError(f"The table of {node_type!r} repeats the id {repeated}.")
    return ids


def _usable_edges(key: tuple[str, str, str], table: pd.DataFrame, notes: list[str]) -> _Edges:
    """Return the sources, targets and weights of the rows that have all three."""
    relation = _relation(key)
    if not isinstance(table, pd.DataFrame) or table.shape[1] < 2:
        raise InputError(f"{relation}: edges must be a DataFrame of source and target ids.")
    weights, kept = _weights(relation, table.iloc[:, 2:]), np.ones(len(table), dtype=bool)
    faults = {
        "a missing id": table.iloc[:, :2].isna().any(axis=1).to_numpy(),
        "a blank weight": np.isnan(weights),
        "a weight of 0": weights == 0,
    }
    for fault, found in faults.items():
        if count := (found & kept).sum():
            notes.append(f"{relation}: dropped {count:,} of {len(table):,} edges with {fault}.")
        kept &= ~found
    sources, targets = table.iloc[kept, 0], table.iloc[kept, 1]
    return _one_kind(relation.source, sources), _one_kind(relation.target, targets), weights[kept]


def _weights(relation: Relation, others: pd.DataFrame) -> np.ndarray:
    named = others.loc[:, [name == "weight" for name in others.columns]]
    if not named.shape[1]:
        return np.ones(len(others))
    column = named.iloc[:, 0]
    if named.shape[1] > 1 or not (column.isna().all() or holds_numbers(column.astype(object))):
        raise InputError(f"{relation}: `weight` must be one column of numbers.")
    weights = column.to_numpy(dtype=np.float64, na_value=np.nan)
    if (negative := weights < 0).any():
        raise InputError(
            f"{relation}: {negative.sum():,} weights are negative, such as "
            f"{weights[negative][0]:g}. Leave those edges out, or make them another relation."
        )
    if (extreme := (weights > _HEAVIEST) | ((weights > 0) & (weights < _LIGHTEST))).any():
        raise InputError(
            f"{relation}: the weight {weights[extreme][0]:g} is outside {_LIGHTEST:g} to "
            f"{_HEAVIEST:g}. Rescale the weights."
        )
    return weights


def _mentioned_ids(
    pairs: Mapping[Relation, _Edges], skipped: Container[str]
) -> dict[str, pd.Index]:
    found: dict[str, list[pd.Index]] = {}
    for relation, (sources, targets, _) in pairs.items():
        found.setdefault(relation.source, []).append(sources)
        found.setdefault(relation.target, []).append(targets)
    return {
        name: _united(name, parts).sort_values()
        for name, parts in found.items()
        if name not in skipped
    }


def _united(node_type: str, parts: list[pd.Index]) -> pd.Index:
    first, *others = [part for part in parts if len(part)] or parts  # an empty one has any dtype
    return _one_kind(node_type, first.append(others).factorize()[1])


def _join(
    relation: Relation,
    sources: pd.Index,
    targets: pd.Index,
    weights: np.ndarray,
    ids: Mapping[str, pd.Index],
    notes: list[str],
) -> sparse.csr_array:
    rows, kept = [], np.ones(len(sources), dtype=bool)
    for node_type, end in ((relation.source, sources), (relation.target, targets)):
        rows.append(_positions(end, ids[node_type]))
        absent = rows[-1] < 0
        if len(end) and absent.all():
            raise InputError(
                f"{relation}: no edge names a listed {node_type!r}. The edges have ids like "
                f"{preview(map(repr, end[:2]))}, and the node table like "
                f"{preview(map(repr, ids[node_type][:2]))}."
            )
        if (dropped := absent & kept).any():
            strangers = end[dropped].unique()
            notes.append(
                f"{relation}: dropped {dropped.sum():,} of {len(end):,} edges, which name "
                f"{len(strangers):,} unlisted {node_type} ids ({preview(strangers, 3)})."
            )
        kept &= ~absent
    shape = len(ids[relation.source]), len(ids[relation.target])
    matrix = adjacency(rows[0][kept], rows[1][kept], shape, weights[kept])
    if matrix.nnz < kept.sum():
        notes.append(f"{relation}: merged {kept.sum():,} edges into {matrix.nnz:,} weighted ones.")
    return matrix


def _positions(wanted: pd.Index, known: pd.Index) -> np.ndarray:
    """``known.get_indexer(wanted)``, which would first make a Python object of every text."""
    if wanted.dtype != "str" or known.dtype != "str":
        return known.get_indexer(wanted)
    return pc.index_in(pa.array(wanted), pa.array(known)).fill_null(-1).to_numpy()
