"""Recognises a row of totals below a table."""

import pandas as pd

from hetero_experts.errors import InputError

_LABELS = ("total", "totals", "grand total", "sum")


def ends_in_totals(column: pd.Series) -> bool:
    """Whether the last cell says "total" or the like, and no other does."""
    last = column.iloc[-1] if len(column) else ""
    return str(last).strip(" :").lower() in _LABELS and (column == last).sum() == 1


def totals_error(label: str) -> InputError:
    """Build the error for a last row that may be totals or data."""
    return InputError(
        f"the last row, {label!r}, looks like a row of totals. Remove it or, if it is data, "
        "move it up."
    )
