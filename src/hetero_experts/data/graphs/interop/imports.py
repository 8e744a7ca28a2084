"""Makes a graph of one from DGL or PyG."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from hetero_experts.data.graphs.graph import Attributes, Graph, Names, Relation
from hetero_experts.data.graphs.interop.exports import encode, numbers_of
from hetero_experts.data.graphs.interop.foreign import (
    ANSWERS,
    FEATURES,
    ID,
    WEIGHTS,
    Foreign,
    Origin,
    as_array,
    mirrors,
)
from hetero_experts.data.graphs.matrices import adjacency, same
from hetero_experts.errors import InputError, lookup, preview, unknown_name
from hetero_experts.progress import notify

_BACKWARDS = re.compile(r"(rev|inv|reverse|inverse)[-_].*|.*[-_](rev|inv|reverse|inverse)")
_PASSIVE = re.compile(r".*[-_ ]by")


def assemble(
    foreign: Foreign,
    features: Names | None,
    weights: Names | None,
    given_ids: Mapping[str, Iterable[object]] | None,
    fold_reverses: bool,
) -> Graph:
    """Do the work of :meth:`Graph.from_dgl` and :meth:`Graph.from_pyg`."""
    origin = foreign.origin if isinstance(foreign.origin, Origin) else Origin(Graph({}, {}), ())
    before, notes = origin.graph, list[str]()
    features = _check_names(features, foreign.node_data.values(), "node data")
    weights = _check_names(weights, foreign.edge_data.values(), "edge data")

    ids, attributes = {}, {}
    for name in _in_order(foreign.counts, before.ids):
        values, count = foreign.node_data[name], foreign.counts[name]
        ids[name], rows = _ids(name, values, count, before.ids.get(name), notes)
        matrix = _features(name, values, count, features)
        if features is None and rows is not None and name in before.attributes:
            matrix = _restored(before.attributes[name], rows, matrix)
        if matrix is not None:
            attributes[name] = matrix
    for name, given in (given_ids or {}).items():
        ids[name] = _given_ids(name, given, lookup(foreign.counts, name, "node type"))

    edges = {
        relation: _matrix(foreign, relation, weights, notes)
        for relation in _in_order(foreign.ends, origin.relations)
    }
    reverses = _fold(edges, origin.relations, notes) if fold_reverses else {}
    for owner, unread in (*foreign.node_data.items(), *foreign.edge_data.items()):
        if unread:
            notes.append(f"{owner}: ignored {preview(map(repr, unread), 10)}.")
    for note in notes:
        notify(note)
    attributes = {name: attributes[name] for name in _in_order(attributes, before.attributes)}
    every_note = tuple(dict.fromkeys([*before.notes, *notes]))
    return Graph(ids, edges, attributes, before.metapaths, every_note, reverses)


def _check_names(names: Names | None, stores: Iterable[Mapping], what: str) -> list[str] | None:
    if names is None:
        return None
    valid = dict.fromkeys(key for store in stores for key in store)
    for name in (names := [names] if isinstance(names, str) else list(names)):
        if name not in valid:
            raise unknown_name(what, name, valid)
        if ANSWERS.fullmatch(name):
            raise InputError(f"A graph holds no labels or masks, so leave out {name!r}.")
    return names


def _in_order(keys: Iterable[Any], earlier: Iterable[Any]) -> list[Any]:
    places = {key: place for place, key in enumerate(earlier)}
    return sorted(keys, key=lambda key: places.get(key, len(places)))


def _ids(
    name: str, values: dict[str, Any], count: int, earlier: pd.Index | None, notes: list[str]
) -> tuple[pd.Index, np.ndarray | None]:
    """A type's ids, and their rows in the graph that it was made from, if all are from there."""
    numbers = pd.Index(np.arange(count))
    if ID not in values:
        return numbers, None
    try:
        numbers = _given_ids(name, values.pop(ID), count)
    except InputError:
        notes.append(f"{name}: numbered the nodes, as {ID} does not give each an id of its own.")
        return numbers, None
    if earlier is None:
        return numbers, None
    if ((rows := pd.Index(numbers_of(earlier)).get_indexer(numbers)) >= 0).all():
        return earlier[rows], rows
    notes.append(f"{name}: the ids are those in {ID}, as some nodes are new.")
    return numbers, None


def _given_ids(name: str, given: Any, count: int) -> pd.Index:
    listed = given.tolist() if hasattr(given, "tolist") else list(given)
    table = pd.DataFrame(index=pd.Index(listed, tupleize_cols=False))
    if len(table) != count:
        raise InputError(f"{name!r} has {count:,} nodes, but {len(table):,} ids were given.")
    return Graph.from_frames({name: table}).ids[name] if count else pd.Index([], dtype=np.int64)


def _features(
    name: str, values: dict[str, Any], count: int, wanted: list[str] | None
) -> sparse.csr_array | None:
    keys = [key for key in (FEATURES if wanted is None else wanted) if key in values]
    blocks = []
    for key in keys[:1] if wanted is None else keys:
        block = np.atleast_1d(as_array(values.pop(key)))
        if len(block) != count or block.dtype.kind not in "biuf":
            raise InputError(f"{key!r} must hold numbers for each of the {count:,} {name!r} nodes.")
        block = block.reshape(count, np.prod(block.shape[1:], dtype=int)).astype(np.float32)
        blocks.append(sparse.csr_array(np.where(np.isinf(block), np.nan, block)))
    matrix = sparse.hstack(blocks, format="csr") if blocks else None
    return matrix if matrix is not None and matrix.shape[1] else None


def _restored(
    original: Attributes, rows: np.ndarray, matrix: sparse.csr_array | None
) -> Attributes | None:
    """The original attributes, unless their tensor has since been changed or removed."""
    if (written := encode(original)) is None:
        unchanged = matrix is None
    else:
        written = written[rows]
        unchanged = matrix is not None and same(written, matrix)
    if not unchanged:
        return matrix
    if isinstance(original, pd.DataFrame):
        return original.iloc[rows].reset_index(drop=True)
    return original[rows]


def _matrix(
    foreign: Foreign, relation: Relation, wanted: list[str] | None, notes: list[str]
) -> sparse.csr_array:
    sources, targets = map(as_array, foreign.ends[relation])
    values, weights = foreign.edge_data[relation], None
    if key := next((k for k in (WEIGHTS if wanted is None else wanted) if k in values), None):
        found = as_array(values.pop(key)).astype(np.float32).ravel()
        if len(found) == len(sources) and (np.isfinite(found) & (found > 0)).all():
            weights = found
        elif wanted is None:
            notes.append(f"{relation}: ignored {key!r}, which is not one positive number an edge.")
        else:
            raise InputError(f"{relation}: {key!r} must hold one positive number for each edge.")
    shape = foreign.counts[relation.source], foreign.counts[relation.target]
    try:
        matrix = adjacency(sources, targets, shape, weights)
    except InputError as error:
        raise InputError(f"{relation}: {error}") from None
    if matrix.nnz < len(sources):
        notes.append(
            f"{relation}: merged {len(sources):,} edges into {matrix.nnz:,} weighted ones."
        )
    return matrix


def _fold(
    edges: dict[Relation, sparse.csr_array], own: tuple[Relation, ...], notes: list[str]
) -> dict[Relation, str]:
    """Remove each relation that exactly reverses another, unless it is among the ``own``."""

    def backwardness(relation: Relation) -> tuple[bool, ...]:
        patterns = (bool(each.fullmatch(relation.name)) for each in (_BACKWARDS, _PASSIVE))
        return relation not in own, *patterns

    reverses: dict[Relation, str] = {}
    unpaired: list[Relation] = []
    for relation in sorted(edges, key=backwardness):
        twins = [each for each in unpaired if mirrors(edges, each, relation)]
        if relation in own or not twins:
            unpaired.append(relation)
            continue
        twin = next((each for each in twins if each.name in relation.name), twins[0])
        unpaired.remove(twin)
        reverses[twin] = relation.name
        del edges[relation]
        notes.append(f"{relation}: folded into {twin}, which it reverses.")
    return reverses
