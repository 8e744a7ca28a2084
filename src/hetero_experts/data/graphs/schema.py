"""The types, relations and columns of a graph, which a fitted model expects to meet again."""

from dataclasses import dataclass

import pandas as pd
from pandas.api.types import is_numeric_dtype
from scipy import sparse

from hetero_experts.data.graphs.graph import Graph, Relation
from hetero_experts.errors import InputError, preview
from hetero_experts.storage import storable

_NUMBERS, _TEXT = "numbers", "text"


@storable("schema")
@dataclass(frozen=True)
class Schema:
    """What two graphs must share for one model to serve both.

    Attributes:
        columns: For each node type, whether each attribute holds numbers or text, if anything. A
            matrix counts as one attribute, named after its width.
        relations: The relations, with or without edges.
    """

    columns: dict[str, dict[str, str | None]]
    relations: tuple[Relation, ...]

    @classmethod
    def of(cls, graph: Graph) -> "Schema":
        columns = {name: _kinds(graph.attributes.get(name)) for name in graph.ids}
        return cls(columns, tuple(graph.edges))

    @property
    def texts(self) -> set[tuple[str, str]]:
        """The node type and name of each attribute that holds text."""
        return {(t, name) for t, own in self.columns.items() for name in own if own[name] == _TEXT}

    def check(self, graph: Graph) -> None:
        """Refuse a graph with another schema, and list every difference."""
        other = Schema.of(graph)
        lines = _changes("node type", list(self.columns), list(other.columns))
        lines += _changes("relation", [*map(str, self.relations)], [*map(str, other.relations)])
        for node_type in filter(other.columns.__contains__, self.columns):
            then, now = self.columns[node_type], other.columns[node_type]
            lines += _changes(f"{node_type} attribute", list(then), list(now))
            # The reverse is no change: codes read as numbers when those with letters are absent.
            lines += [
                f"The {node_type} attribute {name!r} held numbers, and now holds text."
                for name in then
                if (then[name], now.get(name)) == (_NUMBERS, _TEXT)
            ]
        if lines:
            raise InputError(
                "This graph's schema differs from the one that the model was fitted on. "
                f"{' '.join(lines)} Give it the former schema, or fit the model again."
            )


def _kinds(attributes: pd.DataFrame | sparse.csr_array | None) -> dict[str, str | None]:
    if attributes is None:
        return {}
    if not isinstance(attributes, pd.DataFrame):
        return {f"matrix of {attributes.shape[1]} columns": _NUMBERS}
    return {
        name: None if column.isna().all() else _NUMBERS if is_numeric_dtype(column) else _TEXT
        for name, column in attributes.items()
    }


def _changes(what: str, then: list[str], now: list[str]) -> list[str]:
    changes = {"is missing": set(then) - set(now), "is new": set(now) - set(then)}
    return [
        f"The {what} {preview(map(repr, sorted(names)))} {change}."
        for change, names in changes.items()
        if names
    ]
