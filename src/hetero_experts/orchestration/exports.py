"""CSV files that are safe to open in a spreadsheet."""

from pathlib import Path

import pandas as pd

# Text that a spreadsheet would run as a formula. A plain signed number is harmless.
_FORMULA = r"^(?![-+]?\d+(?:\.\d+)?$)(\s*[=+\-@]|[\t\r])"


def write_csv(table: pd.DataFrame, path: Path) -> None:
    """Write a table, joining list cells with ``|`` and putting ``'`` before would-be formulas."""
    columns = {
        name: table[name].map(_as_text, na_action="ignore").astype(object)
        for name in table.select_dtypes([object, str])
    }
    safe = {name: column.replace(_FORMULA, r"'\1", regex=True) for name, column in columns.items()}
    table.assign(**safe).to_csv(path, index=False)


def _as_text(cell: object) -> str:
    return "|".join(map(str, cell)) if isinstance(cell, list) else str(cell)
