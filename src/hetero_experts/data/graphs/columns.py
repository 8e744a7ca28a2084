"""The kinds of attributes: floats, text, and lists of text."""

from collections.abc import Iterable, Iterator, Mapping

import numpy as np
import pandas as pd
from pandas.api import types

from hetero_experts.errors import InputError

_NUMBERS = ("integer", "floating", "mixed-integer-float", "decimal", "boolean")
_SAMPLE = 1000
# What such text holds, how it looks, and what converts it.
_UNPARSED = [
    ("dates", r"(\d{4}([-/.]\d\d?){2}|(\d\d?[-/.]){2}\d{4})([ T].*)?", "pd.to_datetime"),
    ("numbers", r"[-+]?(0|[1-9]\d*)?(\.\d+)?", "pd.to_numeric"),
]


def typed_columns(node_type: str, table: pd.DataFrame) -> pd.DataFrame:
    """Copy a table so that each column holds floats, text or lists of text."""
    columns: dict[str, pd.Series] = {}
    for label, column in table.reset_index(drop=True).infer_objects().items():
        name = str(label)
        parts = _spread(name, column) if holds_vectors(column) else {name: _attribute(column)}
        if not columns.keys().isdisjoint(parts):
            raise InputError(f"The table of {node_type!r} has two columns called {name!r}.")
        columns |= parts
    return pd.DataFrame(columns)


def holds_numbers(column: pd.Series) -> bool:
    """Whether the cells are numbers, also where a blank has made them objects."""
    return types.is_numeric_dtype(column) or types.infer_dtype(column.dropna()) in _NUMBERS


def unparsed_text(nodes: Mapping[str, pd.DataFrame]) -> Iterator[str]:
    """Point out the text columns whose values look like quantities, and too varied for codes."""
    for node_type, table in nodes.items():
        for name, column in table.items() if isinstance(table, pd.DataFrame) else ():
            cells = column.iloc[:_SAMPLE].dropna()
            if types.infer_dtype(cells) == "string" and cells.nunique() > max(20, len(cells) / 5):
                is_code = cells.str.isdigit().all() and cells.str.len().nunique() == 1
                for kind, pattern, function in _UNPARSED:
                    if not is_code and cells.str.fullmatch(pattern).all():
                        yield (
                            f"{node_type}: {name!r} holds {kind} as text, which count as "
                            f"categories. {function} makes them a quantity."
                        )


def holds_vectors(column: pd.Series) -> bool:
    """Whether the cells are lists of floats, such as embeddings, rather than of categories."""
    if column.dtype != object:
        return False
    lists = (cell for cell in column if isinstance(cell, list | tuple | np.ndarray) and len(cell))
    first = next(lists, None)
    return first is not None and types.infer_dtype(first) in ("floating", "mixed-integer-float")


def _spread(name: str, column: pd.Series) -> dict[str, pd.Series]:
    """Give each position of the vectors a column of its own."""
    present = column.dropna()
    try:
        matrix = np.array(present.tolist(), dtype=np.float64)
    except ValueError:
        raise InputError(f"The vectors in {name!r} must be numbers, all equally many.") from None
    table = pd.DataFrame(matrix, present.index).reindex(column.index)
    return {f"{name}[{place}]": _attribute(values) for place, values in table.items()}


def _attribute(column: pd.Series) -> pd.Series:
    if types.infer_dtype(column) in ("date", "datetime", "datetime64"):
        column = pd.to_datetime(column, utc=True) - pd.Timestamp(0, tz="UTC")
    if types.is_timedelta64_dtype(column):
        return column / pd.Timedelta(days=1)
    if holds_numbers(column):
        numbers = pd.Series(column.to_numpy(np.float64, na_value=np.nan), column.index)
        return numbers.replace([np.inf, -np.inf], np.nan)
    if column.dtype == object and column.map(types.is_list_like).any():
        return column.map(_categories)
    return column.astype(str)


def _categories(cell: object) -> list[str]:
    items = cell if isinstance(cell, Iterable) and types.is_list_like(cell) else [cell]
    return sorted({str(item) for item in items if not pd.isna(item)})
