"""Turns cells into ids and categories, which are always text."""

import pandas as pd
from pandas.api import types

from hetero_experts.errors import InputError, preview

# How programs write a missing value. These are blanks among numbers and dates, but not among ids.
COMMON_BLANKS = (
    *("na", "n/a", "#n/a", "#na", "<na>", "nan", "nat", "null", "none", r"\n", "-", "?"),
    *("#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"),
)
_UNSEEN = "".join(filter(str.isspace, map(chr, range(0x3001)))) + "\0\u200b\ufeff"
_TYPED = str.maketrans("\u2018\u2019\u201c\u201d\u2013\u2014", "''\"\"--")
_EXACT_FLOATS = 2**53


def is_number(cell: object) -> bool:
    """Whether a cell is stored as a number, and is not blank."""
    return (types.is_float(cell) or types.is_integer(cell)) and cell == cell


def written(cell: object) -> str:
    """Write one cell as a spreadsheet shows it."""
    if isinstance(cell, bool):
        return str(cell).upper()
    return str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)


def has_lists(column: pd.Series) -> bool:
    """Whether the cells are lists, as Parquet's can be."""
    return column.dtype == object and bool(column.map(types.is_list_like).any())


def as_text(column: pd.Series, missing: list[str] | None = None) -> pd.Series:
    """Write cells as text, so that the numbers 7 and 7.0 both join a text file's ``7``.

    Differences that cannot be seen are removed: outer spaces, the kind of space, and whether an
    accent is stored apart from its letter.
    """
    column = column.infer_objects()
    if column.dtype == object:
        column = column.map(_whole_as_text, na_action="ignore")
    text = column.astype(str)
    if types.is_float_dtype(column):
        text = text.str.removesuffix(".0")
    if (unusual := text.notna() & ~text.str.isascii()).any():
        composed = text[unusual].str.normalize("NFC")
        text[unusual] = composed.str.replace("[\u00a0\u202f]", " ", regex=True).to_numpy()
    text = text.str.strip(_UNSEEN)
    return text.mask(text.isin(["", *(missing or [])]))


def as_items(column: pd.Series, split: str | None, missing: list[str] | None) -> pd.Series:
    """Return each cell's items under the cell's index. A cell with none gives one blank."""
    if has_lists(column):
        column = column.explode()
    elif split:
        column = as_text(column).str.split(split, regex=False).explode()
    items = as_text(column, missing)
    _refuse_rounded(column[items.notna().to_numpy()] if missing else column)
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


def as_key(parts: list[pd.Series]) -> pd.Series:
    """Join the parts of a key with ``|``. The key is missing when any part is."""
    key, *others = parts if len(parts) == 1 else map(_escaped, parts)
    for part in others:
        key = key + "|" + part
    return key


def note_lookalikes(values: pd.Series, what: str, notes: list[str]) -> None:
    """Point out distinct values that differ only in case, typography or a last ``.0`` or ``.``."""
    distinct = values.dropna().drop_duplicates()
    plain = distinct.str.lower().str.removesuffix(".0").str.removesuffix(".")
    if (unusual := ~plain.str.isascii()).any():
        plain[unusual] = plain[unusual].str.normalize("NFKC").str.translate(_TYPED).to_numpy()
    if not plain.equals(distinct) and (alike := plain.duplicated(keep=False)).any():
        examples = distinct[alike].iloc[plain[alike].argsort(kind="stable")]
        notes.append(f"{what} that look alike are kept apart: {preview(map(repr, examples), 4)}.")


def _whole_as_text(cell: object) -> object:
    return written(cell) if isinstance(cell, float) else cell


def _refuse_rounded(column: pd.Series) -> None:
    if column.dtype == object:
        column = column[column.map(types.is_float).to_numpy(bool)].astype(float)
    if types.is_float_dtype(column) and len(long := column[column.abs() > _EXACT_FLOATS]):
        raise InputError(
            f"{long.iloc[0]} is stored as a float, which has lost its last digits. "
            "Store long ids as text."
        )


def _escaped(part: pd.Series) -> pd.Series:
    return part.str.replace("\\", "\\\\", regex=False).str.replace("|", "\\|", regex=False)
