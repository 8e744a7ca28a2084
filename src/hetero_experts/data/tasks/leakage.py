"""Finds the columns and relations from which a model could simply read the labels."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from pandas.api.types import is_string_dtype
from scipy import sparse, special

from hetero_experts.data.graphs.graph import Graph
from hetero_experts.data.graphs.hashing import hash_order
from hetero_experts.data.graphs.matrices import items_of, multi_hot
from hetero_experts.data.metapaths.paths import steps_from
from hetero_experts.data.tasks.nodes import is_multilabel
from hetero_experts.data.tasks.targets import clean_labels
from hetero_experts.errors import InputError, preview

_SAMPLE = 4000
_SMALLEST_COVERAGE = 0.1
_NUMERIC_SUSPECTS = 12
_NODES_PER_BIN = 5
_WHOLE_NUMBER = re.compile(r"(-?\d+)\.0*")
_SEPARATORS = re.compile(r"[|;,]")


class _Bar(NamedTuple):
    """How good answers must be.

    Attributes:
        errors: The most errors, as a share of those of always answering the most frequent class.
        doubt: The standard errors by which they must stay below that.
        luck: How often chance may do as well, over all columns and relations together.
    """

    errors: float
    doubt: float
    luck: float


_COPY = _Bar(errors=0.05, doubt=0, luck=1e-6)
_GIVEAWAY = _Bar(errors=0.1, doubt=2, luck=1e-4)


@dataclass(frozen=True, eq=False)
class _Labels:
    """The sampled nodes' classes, and one code for each combination of them."""

    classes: pd.Index
    marks: sparse.csr_array
    codes: np.ndarray
    multilabel: bool


@dataclass(frozen=True, eq=False)
class _Suspect:
    """A column or relation, as boolean ``[nodes, values]`` marks. ``groups`` may join values."""

    name: str
    values: pd.Index
    marks: sparse.csr_array
    groups: sparse.csr_array


def check_leakage(graph: Graph, node_type: str, labels: pd.Series) -> tuple[str, ...]:
    """Refuse a graph that holds the labels, and return a sentence on whatever nearly does.

    A column or relation is refused if its values, or the neighbours' ids, are the labels. It is
    pointed out if it predicts each label from the other nodes' with under a tenth of the errors
    of the most frequent class. Neither happens on so few labels that luck could explain it.
    """
    labels = clean_labels(labels)
    labels = labels.iloc[hash_order(labels.index)[:_SAMPLE]]
    rows, known = graph.rows(node_type, labels.index), _encode(labels)
    if not known.codes.any():
        return ()
    names, numbers, others = _columns(graph, node_type, rows)
    suspects = [
        *(_numeric(name, column) for name, column in _telling(names, numbers, known.codes)),
        *(_categorical(name, column) for name, column in others.items()),
        *_relations(graph, node_type, rows),
    ]
    tries = len(names) + len(suspects)
    for suspect in suspects:
        _refuse_copy(suspect, known, node_type, tries)
    findings = [_nearly(suspect, known.codes, tries) for suspect in suspects]
    if not any(findings):
        findings = [_one_hot(names, numbers, known)]
    advice = "Remove it unless it is known before the label is."
    return tuple(
        f"{finding[0]} nearly gives away the label of {node_type!r}: {finding[1]}. {advice}"
        for finding in findings
        if finding
    )


def _encode(labels: pd.Series) -> _Labels:
    values, marks = _mark(labels)
    spelled, classes = pd.Index(map(_plain, values), dtype=object).factorize()
    marks = (marks @ _one_each(spelled, len(classes))).sorted_indices()
    cells = [part.tobytes() for part in np.split(marks.indices, marks.indptr[1:-1])]
    return _Labels(classes, marks, pd.Index(cells).factorize()[0], is_multilabel(labels))


def _plain(value: object) -> str:
    """Spell a value so that ``A`` meets ``a``, and ``1`` meets ``1.0`` and ``True``."""
    text = str(value).strip().casefold()
    whole = _WHOLE_NUMBER.fullmatch(text)
    return whole[1] if whole else {"true": "1", "false": "0"}.get(text, text)


def _mark(column: pd.Series) -> tuple[pd.Index, sparse.csr_array]:
    """The distinct values of a column, whose cells may be lists, and which each node has."""
    items = items_of(column)
    values = items.factorize()[1]
    return values, multi_hot(items, values, len(column)).astype(bool)


def _one_each(codes: np.ndarray, count: int) -> sparse.csr_array:
    """Mark one column in each row, or none for a negative code."""
    offsets = np.append(0, (codes >= 0).cumsum())
    entries = np.ones(offsets[-1], dtype=bool), codes[codes >= 0], offsets
    return sparse.csr_array(entries, shape=(len(codes), count))


def _columns(
    graph: Graph, node_type: str, rows: np.ndarray
) -> tuple[pd.Index, sparse.csr_array, pd.DataFrame]:
    """Some nodes' attributes: the numeric columns' names, their matrix, and the other columns."""
    attributes = graph.attributes.get(node_type)
    if attributes is None:
        return pd.Index([]), sparse.csr_array((len(rows), 0)), pd.DataFrame()
    if not isinstance(attributes, pd.DataFrame):
        return pd.RangeIndex(attributes.shape[1]), attributes[rows], pd.DataFrame()
    table = attributes.iloc[rows]
    numeric = table.select_dtypes("number")
    numbers = sparse.csr_array(numeric.to_numpy(dtype=np.float64))
    return numeric.columns, numbers, table.drop(columns=numeric.columns)


def _telling(
    names: pd.Index, numbers: sparse.csr_array, codes: np.ndarray
) -> Iterator[tuple[object, np.ndarray]]:
    """The few numeric columns whose variance the classes explain best."""
    chosen = np.arange(len(names))
    if len(names) > _NUMERIC_SUSPECTS:
        values, present = numbers.astype(np.float64), np.isfinite(numbers.data)
        blanks = sparse.csr_array((~present, values.indices, values.indptr), values.shape)
        values.data = np.arcsinh(np.where(present, values.data, 0))
        members = _one_each(codes, codes.max() + 1).T.astype(np.float64).tocsr()
        sums = (members @ values).tocoo()
        counts = np.bincount(codes)[sums.row].astype(np.float64)
        if sums.nnz and not present.all():
            counts -= (members @ blanks)[sums.row, sums.col]
        between = np.bincount(sums.col, sums.data**2 / counts, len(names))
        squares = np.bincount(values.indices, values.data**2, len(names))
        common = values.sum(axis=0) ** 2 / np.maximum(len(codes) - blanks.sum(axis=0), 1)
        explained = (between - common) / (squares - common + 1e-9 * squares + 1e-300)
        chosen = np.sort(np.argsort(-explained, kind="stable")[:_NUMERIC_SUSPECTS])
    return zip(names[chosen].tolist(), numbers[:, chosen].toarray().T, strict=True)


def _numeric(name: object, column: np.ndarray) -> _Suspect:
    """Numbers that mostly differ are grouped with their nearest ones."""
    codes, values = pd.factorize(column, sort=True)
    groups = marks = _one_each(codes, len(values))
    if 2 * len(values) > marks.nnz:
        bins = (marks.sum(axis=0).cumsum() - 1) // _NODES_PER_BIN
        groups = marks @ _one_each(bins, len(column))
    return _Suspect(f"The column {name!r}", pd.Index(values), marks, groups)


def _categorical(name: object, column: pd.Series) -> _Suspect:
    values, marks = _mark(column)
    return _Suspect(f"The column {name!r}", values, marks, marks)


def _relations(graph: Graph, node_type: str, rows: np.ndarray) -> Iterator[_Suspect]:
    for step in steps_from(graph, node_type):
        links = step.matrix(graph)[rows]
        columns, reached = pd.factorize(links.indices)
        entries = np.ones(links.nnz, dtype=bool), columns, links.indptr
        marks = sparse.csr_array(entries, shape=(len(rows), len(reached)))
        yield _Suspect(
            f"The relation '{step.relation}'", graph.ids[step.end][reached], marks, marks
        )


def _refuse_copy(suspect: _Suspect, known: _Labels, node_type: str, tries: int) -> None:
    marks, classes = suspect.marks, known.classes
    if marks.shape[1] > max(len(classes), known.codes.max() + 1) + marks.nnz / 2:
        return
    named = pd.Index(map(_plain, suspect.values.tolist()), dtype=object)
    if known.multilabel and is_string_dtype(suspect.values):  # several classes in one cell
        parts = [
            [name] if whole else [*map(_plain, _SEPARATORS.split(name))]
            for name, whole in zip(named, named.isin(classes), strict=True)
        ]
        named, within = _mark(pd.Series(parts, dtype=object))
        marks = marks @ within
    positions = classes.get_indexer(named)
    if not (positions >= 0).any():
        return
    strangers = marks @ (positions < 0)
    agrees = ((marks @ _one_each(positions, len(classes))) != known.marks).sum(axis=1) == 0
    present = np.diff(marks.indptr) > 0
    right = (agrees & ~strangers)[present]
    # A column that ever names another class may be last year's label, which is fair to use.
    contradicts = (~agrees & ~strangers)[present].any()
    if not contradicts and _beats_chance(right, known.codes[present], _COPY, tries):
        raise InputError(
            f"{suspect.name} holds the label of {node_type!r}: they are the same for "
            f"{right.sum():,} of {len(right):,} labelled nodes, so a model would only copy the "
            "answers. Remove it from the graph."
        )


def _nearly(suspect: _Suspect, codes: np.ndarray, tries: int) -> tuple[str, str] | None:
    """Judge the nodes that have a value, and then all, since having none may be what tells."""
    groups, present = suspect.groups, np.diff(suspect.groups.indptr) > 0
    attempts = [(groups, present)]
    if not present.all():
        blanks = _one_each(np.where(present, -1, 0), 1)
        attempts.append((sparse.hstack([groups, blanks], format="csr"), np.ones_like(present)))
    for marks, chosen in attempts:
        # Nothing could predict the only node of a class from the others.
        chosen = chosen & (np.bincount(codes, chosen)[codes] > 1)
        if chosen.mean() < _SMALLEST_COVERAGE:
            continue
        own = codes[chosen]
        right = _leave_one_out(marks[chosen], own)
        if _beats_chance(right, own, _GIVEAWAY, tries):
            return suspect.name, (
                f"alone it predicts {right.mean():.1%} of {len(own):,} labels, and the most "
                f"frequent class {np.bincount(own).max() / len(own):.1%}"
            )
    return None


def _leave_one_out(marks: sparse.csr_array, codes: np.ndarray) -> np.ndarray:
    """Whether the other nodes that share a node's values vote for its class."""
    marks = marks.astype(np.float64)
    counts = marks.T @ _one_each(codes, codes.max() + 1)
    others = marks.sum(axis=0) - 1
    weights = np.where(others > 0, 1 / np.maximum(others, 1), 0)
    votes = (marks @ sparse.diags_array(weights) @ counts).tocoo()
    is_own = votes.col == codes[votes.row]
    own = np.bincount(votes.row, votes.data * is_own, len(codes)) - marks @ weights
    rival = np.zeros(len(codes))
    np.maximum.at(rival, votes.row, votes.data * ~is_own)
    return np.where(marks @ weights > 0, own > rival + 1e-9, codes == np.bincount(codes).argmax())


def _one_hot(names: pd.Index, numbers: sparse.csr_array, known: _Labels) -> tuple[str, str] | None:
    """Look for a column for each class that marks its nodes."""
    if len(names) < len(known.classes):
        return None
    filled = (numbers > 0).astype(np.float32)
    shared = (known.marks.T.astype(np.float32) @ filled).toarray()
    best = (filled.sum(axis=0) - 2 * shared).argmin(axis=1)
    right = (filled[:, best].astype(bool) != known.marks).sum(axis=1) == 0
    if not _beats_chance(right, known.codes, _GIVEAWAY, len(names) ** len(best)):
        return None
    return (
        f"The group of columns {preview(map(repr, names[np.unique(best)].tolist()))}",
        f"with one for each class, it spells out {right.mean():.1%} of {len(right):,} labels",
    )


def _beats_chance(right: np.ndarray, codes: np.ndarray, bar: _Bar, tries: int) -> bool:
    """Whether answers err far less than the most frequent class, and not by luck."""
    count, wrong, sizes = len(right), int((~right).sum()), np.bincount(codes)
    if not count or wrong + bar.doubt * math.sqrt(wrong) > bar.errors * (count - sizes.max()):
        return False
    # The chance that guesses as frequent as the classes are right on all but so many nodes.
    ways = -np.log(count + 1) - special.betaln(count - wrong + 1, wrong + 1)
    chance = np.log(sizes[codes[right]] / count).sum() + ways
    return bool(chance < math.log(bar.luck) - math.log(tries))
