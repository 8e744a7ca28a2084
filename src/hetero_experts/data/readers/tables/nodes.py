"""Reads a table whose rows are about nodes."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from hetero_experts.data.readers.tables import cells
from hetero_experts.data.readers.tables.rows import Rows
from hetero_experts.data.readers.tables.spec import Classify, Keyed, Nodes
from hetero_experts.data.readers.tables.timeline import Cuts
from hetero_experts.errors import InputError, preview


@dataclass(frozen=True, eq=False)
class NodeTable:
    """A type's table.

    Attributes:
        rows: Its rows that have an id.
        ids: The id in each of them.
        attributes: By id, each once.
        times: Likewise, under a split by time.
    """

    rows: Rows
    ids: pd.Series
    attributes: pd.DataFrame
    times: pd.Series


def read_keyed(
    table: Keyed, columns: list[str], folder: Path, notes: list[str]
) -> tuple[Rows, pd.Series]:
    """Return the rows that have an id, and those ids."""
    rows = Rows(table, folder, table.id + columns, notes)
    ids = rows.key(table.id)
    if ids.isna().all():
        raise InputError(f"{rows.name}: no row has an id in {preview(map(repr, table.id))}.")
    if ids.hasnans:
        notes.append(f"{rows.name}: dropped {ids.isna().sum():,} of {len(ids):,} rows with no id.")
        ids = ids.dropna()
        rows.frame = rows.frame.loc[ids.index]
    return rows, ids


def read_nodes(
    table: Nodes,
    folder: Path,
    notes: list[str],
    goal: Classify | None = None,
    cuts: Cuts | None = None,
) -> NodeTable:
    """Read a node table, with the columns of a ``goal`` whose labels it holds."""
    columns = [feature.column for feature in table.features] + (goal.columns if goal else [])
    timed = [table.time.column] if cuts and table.time else []
    rows, ids = read_keyed(table, columns + timed, folder, notes)
    attributes = pd.DataFrame({f.column: rows.attribute(f) for f in table.features}, ids.index)
    times = cuts.times(rows, table.time) if cuts else pd.Series(0.0, ids.index)

    if not ids.is_unique:
        content = dict(attributes.items()) | dict.fromkeys(timed, times)
        if goal and not goal.multilabel:
            items = cells.as_items(rows.frame[goal.label], goal.split, table.missing)
            content[goal.label] = cells.as_lists(items)
        for column, values in content.items():
            refuse_conflicts(values.astype(str), ids, rows.name, column)
        notes.append(f"{rows.name}: merged {ids.duplicated().sum():,} rows that repeat another.")
    first = ids.drop_duplicates()
    index = pd.Index(first).rename(None)
    attributes, times = attributes.loc[first.index], times.loc[first.index]
    return NodeTable(rows, ids, attributes.set_axis(index), times.set_axis(index))


def refuse_conflicts(values: pd.Series, ids: pd.Series, name: str, column: object) -> None:
    """Refuse rows that share an id and differ in their value."""
    versions = values.groupby(ids, sort=False).nunique(dropna=False)
    if len(conflicts := versions.index[versions > 1]):
        raise InputError(
            f"{name}: the rows with the id {preview(map(repr, conflicts), 3)} differ in "
            f"{column!r}. Keep one row for each node, or make `id` a list of columns."
        )
