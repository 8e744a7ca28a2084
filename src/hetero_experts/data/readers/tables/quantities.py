"""Reads numbers and dates from text, one spelling for a whole column, and never by a guess."""

import re
import warnings

import numpy as np
import pandas as pd
from pandas.api import types
from pandas.tseries.api import guess_datetime_format

from hetero_experts.data.readers.tables.cells import COMMON_BLANKS, as_text, is_number
from hetero_experts.errors import InputError

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DAY = r"\d{1,2}(?:st|nd|rd|th|\.)?"
_LIKE_DATE = (
    r"(?:[a-z]{3,9},? )?(?:\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.] ?\d\d?[-/.] ?(?:\d{4}|\d\d)"
    rf"|\d{{4}}-[01]\d|{_DAY}[- /]?{_MONTH}[-, /]*\d{{2,4}}|{_MONTH} {_DAY},? \d{{4}})"
    r"(?:,?[ t]\d\d?:.*)?"
)
_CURRENCY = "[$€£¥₹]"
_UNIT = r"[%$€£¥₹°µa-zA-Z][a-zA-Z/²³]*"
_LIKE_NUMBER = (
    rf"[-+(]*{_CURRENCY}? ?-?\.?\d[\d.,' ]*(?:[eE][-+]?\d+)?[-)]?(?:%|{_CURRENCY}| {_UNIT})?"
    "|[-+]?(?i:inf|infinity)"
)
_ASCII = {0x2212: "-", 0x2019: "'"} | {wide: chr(wide - 0xFEE0) for wide in range(0xFF01, 0xFF5F)}
_TRUTH = {"true": 1.0, "false": 0.0}


def infer_type(column: pd.Series) -> str:
    """Whether most of a column's values look like a ``number`` or a ``date``, or neither."""
    if types.infer_dtype(column) in ("date", "datetime", "datetime64"):
        return "date"
    if types.is_numeric_dtype(column):
        return "number"
    text = _values(column)
    if text.str.lower().isin(_TRUTH).all():
        return "number"
    if _mostly(text.str.lower(), _LIKE_DATE):
        return "date"
    return "number" if _mostly(_without_unit(text), _LIKE_NUMBER) else "category"


def as_numbers(column: pd.Series, decimal: str | None, has_semicolons: bool = False) -> pd.Series:
    """Read numbers written with a decimal point or comma, perhaps with grouped digits.

    A unit that every value shares is left off, and ``true`` and ``false`` are 1 and 0.
    """
    if types.is_numeric_dtype(column):
        return column.astype(np.float64)
    text = _values(column)
    if text.str.lower().isin(_TRUTH).all():
        return text.str.lower().map(_TRUTH).astype(np.float64).reindex(column.index)
    text = _without_unit(_with_leading_minus(text))
    marks = [decimal] if decimal else [".", ","]
    # 1.234 is a thousand only where commas are decimal marks, and such files use semicolons.
    if not (decimal or has_semicolons or text.str.contains(",", regex=False).any()):
        marks = ["."]
    readings = {f"`decimal: {mark!r}`": _numbers(text, mark) for mark in marks}
    if column.dtype == object:  # a cell that is stored as a number has one reading
        stored = column[column.map(is_number)].astype(np.float64)
        readings = {name: stored.combine_first(values) for name, values in readings.items()}
    return _only_reading(column, readings, "number", "")


def as_dates(column: pd.Series, format: str | None) -> pd.Series:
    """Read dates and times as UTC, in the given ``strptime`` format or the only one that fits."""
    if types.is_datetime64_any_dtype(column):
        return pd.to_datetime(column, utc=True)
    text = _values(column)
    if column.dtype == object and types.infer_dtype(column[text.index]) in ("date", "datetime"):
        format = "ISO8601"  # as ``_values`` has written them
    readings = {
        f"`format: {each!r}`": pd.to_datetime(text, format=each, errors="coerce", utc=True)
        for each in ([format] if format else _date_formats(text))
    }
    return _only_reading(column, readings, "date", "give a `format` such as '%d/%m/%y', ")


def _values(column: pd.Series) -> pd.Series:
    text = as_text(column).dropna()
    if (unusual := ~text.str.isascii()).any():
        text[unusual] = text[unusual].str.translate(_ASCII).to_numpy()
    return text[~text.str.lower().isin(COMMON_BLANKS)]


def _mostly(text: pd.Series, pattern: str) -> bool:
    """Whether half of the cells match, or nearly all distinct values, beside a frequent word."""
    counts = text.value_counts()
    matches = counts.index.str.fullmatch(pattern)
    return bool(counts[matches].sum() >= len(text) / 2 or matches.mean() > 0.8)


def _with_leading_minus(text: pd.Series) -> pd.Series:
    """Read accountants' ``(5)`` and ``5-`` as negative, among unmarked and unsigned numbers."""
    marked = text.str.endswith((")", "-"))
    if not marked.any() or marked.all() or text.str.startswith(("-", "+")).any():
        return text
    return text.str.replace(r"^\((.*)\)$", r"-\1", regex=True).str.replace(
        r"^(.*)-$", r"-\1", regex=True
    )


def _without_unit(text: pd.Series) -> pd.Series:
    if unit := re.fullmatch(rf"-?({_CURRENCY} ?)[^a-zA-Z]+|.*\d( ?{_UNIT})", text.iloc[0]):
        pattern = f"^(-?){re.escape(unit[1])}" if unit[1] else rf"(\d){re.escape(unit[2])}$"
        bare = text.str.replace(pattern, r"\1", regex=True)
        if (bare != text).all():
            return bare
    return text


def _numbers(text: pd.Series, decimal: str) -> pd.Series:
    group, point = ("[,' ]" if decimal == "." else "[.' ]"), re.escape(decimal)
    whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:{group}\d{{2,3}})*{group}\d{{3}})"
    number = rf"[-+]?(?:(?:{whole}(?:{point}\d*)?|{point}\d+)(?:[eE][-+]?\d+)?|(?i:inf|infinity))"
    valid = text.where(text.str.fullmatch(number))
    digits = valid.str.replace(group, "", regex=True).str.replace(decimal, ".", regex=False)
    return digits.astype(np.float64)


def _date_formats(text: pd.Series) -> list[str]:
    """The formats that some of the values suggest, with day and month in either order."""
    formats = ["ISO8601", "%d-%b-%y"]
    samples = text[text.str.lower().str.fullmatch(_LIKE_DATE)].drop_duplicates().head(20)
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        for sample in samples:
            for day_first in (False, True):
                guess = guess_datetime_format(sample, dayfirst=day_first)
                if guess and not guess.startswith(("%Y-%d", "%Y/%d", "%Y.%d")):
                    formats.append(guess)
    return list(dict.fromkeys(formats))


def _only_reading(
    column: pd.Series, readings: dict[str, pd.Series], kind: str, remedy: str
) -> pd.Series:
    """Return the reading that explains every value, unless there is none or they disagree."""
    complete = {name: values for name, values in readings.items() if not values.hasnans}
    if not complete:
        best = min(readings.values(), key=lambda values: values.isna().sum())
        raise InputError(
            f"most values look like {kind}s, but {column[best.isna().idxmax()]!r} cannot be read "
            "as one. Correct it, list it under `missing`, "
            f"{remedy}or give the column `type: category`."
        )
    (name, values), *others = complete.items()
    for other_name, other in others:
        if (differs := values != other).any():
            raise InputError(
                f"the {kind} {column[differs.idxmax()]!r} can be read in two ways. "
                f"Set {name} or {other_name}."
            )
    return values.reindex(column.index)
