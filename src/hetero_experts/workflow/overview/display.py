"""A graph's summary, as a table, as text and as HTML."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from hetero_experts.errors import preview
from hetero_experts.storage import storable
from hetero_experts.workflow.templates import TEMPLATES

_LINE_WIDTH = 100
_NOTEBOOK_STYLE = (
    ".hx-overview section { display: inline-block; margin-right: 2em; vertical-align: top }"
    ".hx-overview .text { text-align: left } .hx-overview .track { min-width: 6em }"
    ".hx-overview .bar { height: 10px; background: #2457a6 }"
)


@storable("overview")
@dataclass(frozen=True, eq=False, repr=False)
class Overview:
    """A summary of a graph and its task.

    Attributes:
        sizes: The nodes and attributes of each type, and the edges of each relation.
        degrees: For each relation, seen from each end, the tail of the number of neighbours.
        classes: The labelled nodes of each class, and their share, from the largest.
        attributes: Each column's kind and share of blanks. A wide type's are joined by kind.
        channels: Each meta-path's or subgraph's estimated pairs, and its channel's bytes.
        notes: What was dropped, added or merged while building the graph.
        warnings: The columns and relations that nearly give the label away.
    """

    sizes: pd.DataFrame
    degrees: pd.DataFrame
    classes: pd.DataFrame
    attributes: pd.DataFrame
    channels: pd.DataFrame
    notes: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()

    @property
    def memory(self) -> str:
        """The estimated size of all channels."""
        return self.format_bytes(self.channels["bytes"].sum())

    @staticmethod
    def format_bytes(count: float) -> str:
        """Write a size in the unit that suits it."""
        units = {"GB": 1e9, "MB": 1e6, "kB": 1e3}
        unit = next((name for name, size in units.items() if count >= size), "kB")
        return f"{count / units[unit]:,.1f} {unit}"

    def summary(self) -> pd.DataFrame:
        """Everything in one table of ``section``, ``name`` and ``value``."""
        rows = [(kind, name, f"{count:,}") for kind, name, count, _ in self.sizes.to_numpy()]
        rows += [
            ("degrees", f"{start} in {relation}", _tail(*tail))
            for relation, start, *tail in self.degrees.to_numpy()
        ]
        rows += [
            ("classes", name, f"{count:,} ({share:.1%})")
            for name, count, share in self.classes.to_numpy()
        ]
        rows += [
            ("attributes", f"{node_type}: {name}", f"{kind}, {blank:.1%} blank")
            for node_type, name, kind, blank in self.attributes.to_numpy()
        ]
        rows += [
            ("channels", f"{name} ({kind})", f"{pairs:,} pairs, {self.format_bytes(size)}")
            for name, kind, pairs, size in self.channels.to_numpy()
        ]
        rows += [("notes", "", note) for note in self.notes]
        rows += [("warnings", "", warning) for warning in self.warnings]
        return pd.DataFrame(rows, columns=["section", "name", "value"])

    def __repr__(self) -> str:
        counts = {
            kind: [f"{name} {count:,}" for _, name, count, _ in part.to_numpy()]
            for kind, part in self.sizes.groupby("kind")
        }
        columns = [
            f"{node_type}: {name} ({kind}{f', {blank:.1%} blank' if blank else ''})"
            for node_type, name, kind, blank in self.attributes.to_numpy()
        ]
        heaviest = self.degrees.sort_values("max", ascending=False, kind="stable").to_numpy()
        tails = [f"{start} in {relation}: {_tail(*tail)}" for relation, start, *tail in heaviest]
        sections = {
            "Nodes": _one_line(counts.get("nodes", [])),
            "Edges": _one_line(counts.get("edges", [])),
            "Degrees": _first(tails, 6),
            "Attributes": _one_line(columns),
            "Classes": self._class_lines(),
            "Channels": self.channel_lines(self.channels),
            "Notes": _first(list(self.notes), 4),
            "Warnings": _first(list(self.warnings), 5),
        }
        return "\n".join(
            f"{'' if number else title:<11}{' '.join(line.split())}"
            for title, lines in sections.items()
            for number, line in enumerate(lines)
        )

    def _repr_html_(self) -> str:
        cards = TEMPLATES.get_template("overview.html").render(overview=self)
        return f'<div class="hx-overview"><style>{_NOTEBOOK_STYLE}</style>{cards}</div>'

    def _class_lines(self) -> list[str]:
        if self.classes.empty:
            return []
        sizes = self.classes["nodes"]
        shares = [f"{name} {share:.1%}" for name, _, share in self.classes.to_numpy()]
        return [f"{len(sizes):,}, of {sizes.min():,} to {sizes.max():,} labels", *_one_line(shares)]

    @classmethod
    def channel_lines(cls, channels: pd.DataFrame) -> list[str]:
        """Sum up a table of channels."""
        if channels.empty:
            return []
        kinds = channels["kind"].value_counts(sort=False)
        memory = cls.format_bytes(channels["bytes"].sum())
        name, _, pairs, _ = channels.loc[channels["pairs"].idxmax()]
        return [
            f"about {memory}: " + ", ".join(f"{n} for {kind}" for kind, n in kinds.items()),
            f"the densest is {name}, with about {pairs:,} pairs",
        ]


def _tail(isolated: float, median: int, high: int, most: int) -> str:
    return f"median {median:,}, p99 {high:,}, max {most:,}, {isolated:.1%} isolated"


def _one_line(items: list[str]) -> list[str]:
    """As many items as fit on a line, and the number of the others."""
    fitting = int((np.cumsum([len(item) + 2 for item in items]) <= _LINE_WIDTH).sum())
    return [preview(items, max(fitting, 1))] if items else []


def _first(lines: list[str], most: int) -> list[str]:
    if len(lines) <= most:
        return lines
    return [*lines[: most - 1], f"and {len(lines) - most + 1:,} more"]
