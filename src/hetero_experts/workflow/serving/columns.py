"""Ids and classes as the types that requests and responses can hold."""

import numpy as np
import pandas as pd
from mlflow.types import DataType

from hetero_experts.data.graphs.graph import Graph
from hetero_experts.errors import InputError, preview

_TYPES = {"i": DataType.long, "f": DataType.double, "b": DataType.boolean}


def plain(values: pd.Index, kinds: str) -> pd.Index:
    """The values as they are if they have one of these NumPy kinds, or else as text."""
    return values if values.dtype.kind in kinds else values.astype(str)


def type_of(values: pd.Index) -> DataType:
    """The signature's type for plain values."""
    return _TYPES.get(values.dtype.kind, DataType.string)


class IdColumn:
    """A column that holds one node type's ids, as whole numbers or as text."""

    def __init__(self, name: str, graph: Graph, node_type: str) -> None:
        self.name, self.node_type = name, node_type
        self.ids = plain(graph.ids_of(node_type), "i")
        self.type = type_of(self.ids)
        self._index = pd.Index(self.ids, dtype=object) if self.type == DataType.string else self.ids

    def rows(self, request: pd.DataFrame) -> np.ndarray:
        """Return the row of each id in a request, and refuse ids that the graph lacks."""
        column = request[self.name]
        if column.dtype == object:  # MLflow reads a dictionary of lists of text as one row
            column = column.explode()
        wanted = pd.Index(column, dtype=object if self.type == DataType.string else None)
        if wanted.hasnans:
            hint = " In CSV, MLflow reads NA, null and the like as blanks: send such ids as JSON."
            raise InputError(
                f"The column {self.name!r} has a blank.{hint * (self.type == DataType.string)}"
            )
        rows = self._index.get_indexer(wanted)
        if (rows < 0).any():
            unknown = preview(map(repr, wanted[rows < 0].unique()))
            raise InputError(f"The model's graph has no {self.node_type!r} with the id {unknown}.")
        return rows
