"""Reads edge tables, into ``source``, ``target`` and ``weight``, and a ``time`` or ``part``."""

from pathlib import Path

import pandas as pd

from hetero_experts.data.graphs.graph import Relation
from hetero_experts.data.readers.tables.parts import read_parts
from hetero_experts.data.readers.tables.rows import Rows
from hetero_experts.data.readers.tables.spec import Edges, Parts
from hetero_experts.data.readers.tables.timeline import Cuts

EdgeTables = dict[Relation, pd.DataFrame]


def read_edges(
    entry: Edges,
    folder: Path,
    notes: list[str],
    *,
    cuts: Cuts | None = None,
    parts: Parts | None = None,
    may_be_empty: bool = False,
) -> pd.DataFrame:
    """Read one entry. Each edge of a cell with several ids gets its row's weight, time and part."""
    part = parts.column if parts else None
    extra = entry.weight, entry.time.column if cuts and entry.time else None, part
    columns = [*entry.source.column, *entry.target.column, *filter(None, extra)]
    rows = Rows(entry, folder, columns, notes, may_be_empty)
    sources, targets = (
        rows.key(end.column) if len(end.column) > 1 else rows.items(end.column[0], end.split)
        for end in (entry.source, entry.target)
    )
    table = sources.to_frame("source").join(targets.rename("target")).assign(weight=1.0)
    if entry.weight:
        table["weight"] = rows.quantity(entry.weight, "number", "weights must be numbers")
    if cuts:
        table["time"] = cuts.times(rows, entry.time)
    if parts and part:
        table["part"] = read_parts(rows, part, parts)
    return table


def merge_entries(entries: list[Edges], tables: list[pd.DataFrame], notes: list[str]) -> EdgeTables:
    """Put together the tables of each relation."""
    found: dict[Relation, list[pd.DataFrame]] = {}
    for entry, table in zip(entries, tables, strict=True):
        found.setdefault(entry.relation, []).append(table)
    for relation, own in found.items():
        if len(own) > 1:
            notes.append(f"{relation}: merged {len(own)} entries into one relation.")
            if len({not each.weight for each in entries if each.relation == relation}) > 1:
                notes.append(f"{relation}: the rows of entries without `weight` weigh 1 each.")
    return {relation: pd.concat(own, ignore_index=True) for relation, own in found.items()}
