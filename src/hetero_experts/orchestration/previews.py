"""Small tables that stand for artifacts in Kedro-Viz."""

import json
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

_ROWS, _COLUMNS = 25, 12


def summarise(value: Any) -> pd.DataFrame:
    """Describe a value by its ``summary()``, its first rows, or the shapes of its arrays."""
    match value:
        case pd.DataFrame():
            return (
                value if isinstance(value.index, pd.RangeIndex) else value.reset_index(names="id")
            )
        case np.ndarray():
            return pd.DataFrame({"shape": [_shape(value)], "megabytes": [value.nbytes / 1e6]})
        case sparse.csr_array():
            return pd.DataFrame({"shape": [_shape(value)], "non-zeros": [value.nnz]})
        case dict() if value:
            parts = {str(name): summarise(part) for name, part in value.items()}
            return pd.concat(parts, names=["name"]).reset_index(level=0)
        case dict() | None:
            return pd.DataFrame()
    return value.summary()


def table_preview(table: pd.DataFrame) -> dict[str, Any]:
    """The corner of a table, in the form that Kedro-Viz draws."""
    corner = table.iloc[:_ROWS, :_COLUMNS].reset_index(drop=True).rename(columns=str)
    return json.loads(corner.to_json(orient="split", double_precision=4))


def _shape(array: np.ndarray | sparse.csr_array) -> str:
    return " × ".join(f"{size:,}" for size in array.shape)
