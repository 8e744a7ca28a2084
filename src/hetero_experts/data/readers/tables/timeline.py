"""When each node and edge appeared.

A time is a float. It is minus infinity for what was always there, and NaN for a blank, which is
neither before a cut nor after it.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from hetero_experts.data.graphs.graph import Graph, Relation
from hetero_experts.data.graphs.matrices import adjacency
from hetero_experts.data.readers.tables import quantities
from hetero_experts.data.readers.tables.rows import Rows
from hetero_experts.data.readers.tables.spec import Parts, Time
from hetero_experts.data.tasks.past import Past
from hetero_experts.errors import InputError

ALWAYS = -np.inf


@dataclass(frozen=True)
class Cuts:
    """Where a split by time divides. Without a validation period, both cuts are the same."""

    kind: str
    validation: float
    test: float

    @classmethod
    def of(cls, parts: Parts | None) -> "Cuts | None":
        """Read the cuts, if these parts go by time."""
        if not (parts and parts.test_from):
            return None
        written = pd.Series([parts.validation_from or parts.test_from, parts.test_from], dtype=str)
        kind = quantities.infer_type(written[1:])
        if kind == "date":
            values = _as_floats(
                pd.to_datetime(written, format="ISO8601", errors="coerce", utc=True)
            )
        else:
            values = pd.to_numeric(written, errors="coerce")
        if quantities.infer_type(written[:1]) != kind or not np.isfinite(values).all():
            raise InputError(
                "`validation_from` and `test_from` must be both numbers, or both dates like "
                "2019-01-31."
            )
        if parts.validation_from and values[0] >= values[1]:
            raise InputError("`validation_from` must be before `test_from`.")
        return cls(kind, float(values[0]), float(values[1]))

    def times(self, rows: Rows, time: Time | None) -> pd.Series:
        """Return the time of each row, on the scale of the cuts."""
        if time is None:
            return pd.Series(ALWAYS, rows.frame.index)
        reason = f"`test_from` is a {self.kind}, so times must be {self.kind}s"
        if self.kind == "date":
            reason += ", or have a `format`"
        times = rows.quantity(time.column, self.kind, reason, time.format)
        if blank := times.isna().sum():
            rows.notes.append(
                f"{rows.name}: {blank:,} of {len(times):,} rows have no {time.column!r}, so the "
                "split by time neither learns from them nor tests on them."
            )
        return _as_floats(times) if self.kind == "date" else times.where(np.isfinite(times))


@dataclass(frozen=True, eq=False)
class Timeline:
    """A graph's history.

    Attributes:
        births: For each type, when the node in each row appeared.
        events: For each relation, what :func:`joined` gives. No ``time`` precedes an end's birth.
    """

    births: dict[str, np.ndarray]
    events: dict[Relation, pd.DataFrame]

    @classmethod
    def of(
        cls, graph: Graph, listed: Mapping[str, pd.Series], edges: Mapping[Relation, pd.DataFrame]
    ) -> "Timeline":
        """Date the graph by its tables. A node that none lists appears with its first edge."""
        nothing = pd.Series(dtype=float)
        earliest, births = {}, {}
        for name, ids in graph.ids.items():
            earliest[name] = listed.get(name, nothing).reindex(ids, fill_value=ALWAYS).to_numpy()
            births[name] = listed.get(name, nothing).reindex(ids).to_numpy(copy=True)
        events = {}
        for relation, table in edges.items():
            found = joined(graph, relation, table)
            ends = (relation.source, found["source"]), (relation.target, found["target"])
            times = np.max([found["time"], *(earliest[name][rows] for name, rows in ends)], axis=0)
            for name, rows in ends:
                np.fmin.at(births[name], rows.to_numpy(), times)
            events[relation] = found.assign(time=times)
        return cls(births, events)

    def before(self, cut: float) -> Past:
        """What there was before a cut. A repeated edge has only its earlier weight."""
        rows = {name: np.flatnonzero(births < cut) for name, births in self.births.items()}
        edges = {}
        for relation, events in self.events.items():
            earlier = events[events["time"] < cut]
            sources, targets = rows[relation.source], rows[relation.target]
            edges[relation] = adjacency(
                np.searchsorted(sources, earlier["source"]),
                np.searchsorted(targets, earlier["target"]),
                (len(sources), len(targets)),
                earlier["weight"].to_numpy(),
            )
        return Past(rows, edges)


def joined(graph: Graph, relation: Relation, table: pd.DataFrame) -> pd.DataFrame:
    """The rows of an edge table that reached the graph, with their ends as the graph's rows."""
    sources = graph.ids[relation.source].get_indexer(table["source"])
    targets = graph.ids[relation.target].get_indexer(table["target"])
    kept = (sources >= 0) & (targets >= 0) & (table["weight"].to_numpy() > 0)
    return table.assign(source=sources, target=targets)[kept].reset_index(drop=True)


def _as_floats(dates: pd.Series) -> pd.Series:
    return (dates.dt.as_unit("us") - pd.Timestamp(0, tz="UTC")) / pd.Timedelta(microseconds=1)
