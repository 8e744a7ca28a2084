"""Says which part of the split a row is in, by a column or by its time."""

import pandas as pd

from hetero_experts.data.readers.tables.cells import as_text
from hetero_experts.data.readers.tables.rows import Rows
from hetero_experts.data.readers.tables.spec import Parts
from hetero_experts.data.readers.tables.timeline import Cuts
from hetero_experts.errors import InputError, preview

UNUSED = "unused"
_SPELLINGS = {
    "train": ["train", "training"],
    "validation": ["validation", "val", "valid", "validate", "dev", "development"],
    "test": ["test", "testing"],
    UNUSED: [],
}


def read_parts(rows: Rows, column: str, parts: Parts) -> pd.Series:
    """Return each row's ``train``, ``validation``, ``test`` or, for a blank, ``unused``."""
    given = {part: values for part in _SPELLINGS if (values := getattr(parts, part))}
    meanings = {v: part for part, usual in _SPELLINGS.items() if part not in given for v in usual}
    named = [(v, part) for part, values in given.items() for v in _plain(pd.Series(values))]
    if len(dict(named)) < len(set(named)):
        raise InputError("`parts` puts one value in two parts.")
    written = as_text(rows.frame[column], rows.table.missing)
    found = _plain(written).map(meanings | dict(named)).astype(str)
    if len(unknown := written[found.isna()].dropna()):
        raise InputError(
            f"{rows.name}, column {column!r}: {preview(map(repr, unknown.unique()))} is no part of "
            "a split. List each under `train`, `validation`, `test` or `unused` in `parts`."
        )
    return found.fillna(UNUSED)


def parts_by_time(times: pd.Series, cuts: Cuts) -> pd.Series:
    """The same for times. One that equals a cut is after it."""
    parts = pd.Series(UNUSED, times.index, dtype=str).mask(times.notna(), "train")
    return parts.mask(times >= cuts.validation, "validation").mask(times >= cuts.test, "test")


def refuse_empty(sizes: dict[str, int], what: str, parts: Parts, advice: str = "") -> None:
    """Refuse a split that lacks a part which it needs or was asked for."""
    needed = ["train", "test", *["validation"] * bool(parts.validation_from or parts.validation)]
    if empty := [part for part in needed if not sizes[part]]:
        advice = advice or f"Check {repr(parts.column) if parts.column else 'the times and cuts'}."
        raise InputError(f"`parts` leaves no {what} in {empty[0]!r} ({describe(sizes)}). {advice}")


def describe(sizes: dict[str, int]) -> str:
    """Write the parts' sizes."""
    return ", ".join(f"{part}: {size:,}" for part, size in sizes.items())


def _plain(values: pd.Series) -> pd.Series:
    return as_text(values).str.casefold().str.replace(r"^(-?\d+)\.0+$", r"\1", regex=True)
