"""The rows of one table in ``graph.yml``, and their columns as ids, attributes and labels."""

import re
from contextlib import AbstractContextManager
from pathlib import Path

import pandas as pd

from hetero_experts.data.graphs.columns import holds_vectors
from hetero_experts.data.graphs.text import is_prose, words_of
from hetero_experts.data.readers.faults import reading
from hetero_experts.data.readers.tables import cells, quantities
from hetero_experts.data.readers.tables.sources import find_files, read_file
from hetero_experts.data.readers.tables.spec import Condition, Feature, Table
from hetero_experts.errors import InputError, preview


class Rows:
    """Some columns of a table's files, in the rows that its ``where`` keeps.

    Args:
        table: The table's entry in ``graph.yml``.
        folder: The folder that its paths are relative to.
        columns: The columns to read.
        notes: Gets a line for whatever is left out or looks like a mistake.
        may_be_empty: Whether having no rows is worth only a note.
    """

    def __init__(
        self,
        table: Table,
        folder: Path,
        columns: list[str],
        notes: list[str],
        may_be_empty: bool = False,
    ) -> None:
        self.table, self.notes, self.may_be_empty = table, notes, may_be_empty
        self.name = ", ".join(table.file)
        wanted = list(dict.fromkeys([*columns, *table.where]))
        parts = [read_file(path, table, wanted) for path in find_files(table, folder)]
        notes += [f"{self.name}: {part.attrs['note']}" for part in parts if "note" in part.attrs]
        self.has_semicolons = any(part.attrs.get("separator") == ";" for part in parts)
        self.frame = pd.concat(parts, ignore_index=True)
        if self.frame.empty:
            if not may_be_empty:
                raise InputError(f"{self.name} has no rows.")
            notes.append(f"{self.name} has no rows.")
        for column, condition in table.where.items():
            if len(self.frame):
                self._filter(column, condition)

    def key(self, columns: list[str]) -> pd.Series:
        """Return the id that some columns make up in each row."""
        for column in columns:
            if cells.has_lists(self.frame[column]):
                raise InputError(f"{self.name}, column {column!r}: an id cannot be a list.")
        return cells.as_key([self.items(column) for column in columns])

    def holds_lists(self, column: str, split: str | None) -> bool:
        """Whether a cell of this column can hold several items."""
        return bool(split) or cells.has_lists(self.frame[column])

    def items(self, column: str, split: str | None = None) -> pd.Series:
        """Return the ids or labels in a column, each under the number of its row."""
        with self._about(column):
            items = cells.as_items(self.frame[column], split, self.table.missing)
        distinct = items.drop_duplicates()
        suspects = distinct[distinct.str.lower().isin(cells.COMMON_BLANKS)]
        if len(suspects) and self.table.missing is None:
            self.notes.append(
                f"{self.name}, column {column!r}: kept {preview(suspects)} as text in "
                f"{items.isin(suspects).sum():,} cells. If it means none, list it under `missing`."
            )
        return items

    def attribute(self, feature: Feature) -> pd.Series:
        """Return a column as numbers, vectors, dates, categories, or lists of those or words."""
        name, column = feature.column, self.frame[feature.column]
        with self._about(name):
            if holds_vectors(column):
                return column.map(list, na_action="ignore")
            if self.holds_lists(name, feature.split):
                return cells.as_lists(cells.as_items(column, feature.split, self.table.missing))
            column = self._without_markers(name)
            if feature.type == "text":
                return words_of(cells.as_text(column))
            kind = feature.type or ("date" if feature.format else quantities.infer_type(column))
            values = self._convert(column, kind, feature.format)
        if kind == "category" and not is_prose(values):
            cells.note_lookalikes(values, f"Categories of {name!r}", self.notes)
        return values

    def quantity(self, name: str, kind: str, reason: str, format: str | None = None) -> pd.Series:
        """Return a column that must hold each row's ``number`` or ``date``, for some reason."""
        with self._about(name):
            column = self._without_markers(name)
            if len(column) and column.isna().all():
                raise InputError("every cell is blank.")
            if len(column) and kind != ("date" if format else quantities.infer_type(column)):
                examples = preview(map(repr, cells.as_text(column).dropna().unique()[:2]))
                raise InputError(f"{reason}. These are {'dates ' * bool(format)}like {examples}.")
            try:
                return self._convert(column, kind, format)
            except InputError as error:  # only a feature can be given another type
                raise InputError(re.sub(r", or give the column .*", ".", str(error))) from None

    def _about(self, column: str) -> AbstractContextManager[None]:
        return reading(f"{self.name}, column {column!r}")

    def _without_markers(self, name: str) -> pd.Series:
        column = self.frame[name]
        return column.mask(cells.as_text(column, self.table.missing).isna())

    def _convert(self, column: pd.Series, kind: str, format: str | None) -> pd.Series:
        if kind == "number":
            return quantities.as_numbers(column, self.table.decimal, self.has_semicolons)
        return quantities.as_dates(column, format) if kind == "date" else cells.as_text(column)

    def _filter(self, name: str, condition: Condition) -> None:
        column = self._without_markers(name)
        kept = column.notna()
        with self._about(name):
            if condition.one_of is not None:
                wanted = cells.as_text(pd.Series(condition.one_of, dtype=str))
                kept &= _comparable(cells.as_text(column)).isin(_comparable(wanted))
            if condition.min or condition.max:
                kept &= self._in_range(column, condition)
            if not (kept.any() or self.may_be_empty):
                examples = preview(cells.as_text(column).dropna().unique(), 3)
                raise InputError(f"`where` keeps no row. The values are like {examples}.")
        if not kept.all():
            self.notes.append(
                f"{self.name}: `where` on {name!r} keeps {kept.sum():,} of {len(kept):,} rows."
            )
        self.frame = self.frame[kept]

    def _in_range(self, column: pd.Series, condition: Condition) -> pd.Series:
        bounds = pd.Series([condition.min, condition.max], dtype=str)
        kind = quantities.infer_type(bounds)
        if kind == "category":
            raise InputError("`min` and `max` must be numbers, or dates like 2019-01-31.")
        values = self._convert(column, kind, condition.format)
        if kind == "number":
            low, high = quantities.as_numbers(bounds, ".")
        else:
            low, high = quantities.as_dates(bounds, "ISO8601")
            if ":" not in (condition.max or ""):  # a day includes all of its hours
                high += pd.Timedelta(days=1, microseconds=-1)
        return values.notna() & ~(values < low) & ~(values > high)


def _comparable(text: pd.Series) -> pd.Series:
    """Let ``5`` equal ``5.0``, and ``true`` equal ``TRUE``, as programs write them either way."""
    text = text.str.replace(r"^(-?\d+)\.0+$", r"\1", regex=True)
    return text.mask(text.str.lower().isin(["true", "false"]), text.str.lower())
