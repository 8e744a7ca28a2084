"""Turns cells into ids and categories, which are always text."""

import pandas as pd
from pandas.api import types

# How programs write a missing value. These are blanks among numbers and dates, but not among ids.
COMMON_BLANKS = ("na", "n/a", "#n/a", "#na", "<na>", "nan", "nat", "null", "none", r"\n", "-", "?")


def has_lists(column: pd.Series) -> bool:
    """Whether the cells are lists, as Parquet's can be."""
    return column.dtype == object and bool(column.map(types.is_list_like).any())


def as_text(column: pd.Series, missing: list[str] | None = None) -> pd.Series:
    """Write cells as a text file would, trimmed, so that Parquet's 7 and 7.0 both join ``7``."""
    column = column.infer_objects()
    text = column.astype(str)
    if types.is_float_dtype(column):
        text = text.str.removesuffix(".0")
    text = text.str.strip()
    return text.mask(text.isin(["", *(missing or [])]))


def as_items(column: pd.Series, split: str | None, missing: list[str] | None) -> pd.Series:
    """Return each cell's items under the cell's index. A cell with none gives one blank."""
    if has_lists(column):
        column = column.explode()
    elif split:
        column = as_text(column).str.split(split, regex=False).explode()
    items = as_text(column, missing)
    if items.index.is_unique:
        return items
    has_items = items.notna().groupby(level=0).transform("any")
    return items[items.notna() | ~(has_items | items.index.duplicated())]


def as_lists(items: pd.Series) -> pd.Series:
    """Gather items by their index into sorted lists without repeats."""
    gathered: dict[object, set[str]] = {key: set() for key in items.index.tolist()}
    present = items.dropna()
    for key, item in zip(present.index.tolist(), present.tolist(), strict=True):
        gathered[key].add(item)
    return pd.Series([sorted(each) for each in gathered.values()], items.index.unique(), object)


def as_key(columns: list[pd.Series], missing: list[str] | None) -> pd.Series:
    """Join the columns of a key with ``|``. The key is missing when any part is."""
    key, *others = (as_text(column, missing) for column in columns)
    if others:
        key = _escaped(key)
    for part in others:
        key = key + "|" + _escaped(part)
    return key


def _escaped(part: pd.Series) -> pd.Series:
    return part.str.replace("\\", "\\\\", regex=False).str.replace("|", "\\|", regex=False)
