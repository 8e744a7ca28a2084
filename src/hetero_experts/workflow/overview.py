"""What a graph holds, and what training will make of it, before anything is trained."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined
from scipy import sparse

from hetero_experts.data.channels import plan_channels
from hetero_experts.data.giveaways import check_giveaways
from hetero_experts.data.graph import Graph
from hetero_experts.data.metapaths import Step
from hetero_experts.data.pairs import find_relation
from hetero_experts.data.targets import clean_labels
from hetero_experts.errors import InputError, preview, unknown_name
from hetero_experts.storage import storable
from hetero_experts.workflow.estimators.base import nest
from hetero_experts.workflow.footprint import COLUMNS, count_pairs, estimate_channels
from hetero_experts.workflow.presets import resolve_settings

_MOST_COLUMNS = 20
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
        loader = PackageLoader("hetero_experts.workflow.report")
        templates = Environment(loader=loader, autoescape=True, undefined=StrictUndefined)
        cards = templates.get_template("overview.html").render(overview=self)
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


def describe(
    graph: Graph,
    node_type_or_relation: str | tuple[str, str, str] | None = None,
    labels: pd.Series | None = None,
    *,
    backbone: str | None = None,
    preset: str | None = None,
    **settings: Any,
) -> Overview:
    """Summarise a graph and, given a task, the channels that ``fit`` would compute for it.

    Args:
        graph: The graph.
        node_type_or_relation: The type to classify, or the relation to predict.
        labels: That type's labels. As in ``fit``, a graph that holds them is refused.
        backbone: Its family decides what the channels are.
        preset: ``default`` or ``paper``.
        **settings: Any setting of the groups ``channels``, ``embeddings`` and ``split``.
    """
    if not isinstance(graph, Graph):
        raise InputError(f"describe takes a Graph, such as data.graph, not {type(graph).__name__}.")
    nested = nest(settings, "channels", "embeddings", "split")
    resolved = resolve_settings({"preset": preset, "hope": {"backbone": backbone}}, nested)
    target, pairs = node_type_or_relation, 0
    ends: tuple[str, ...] = ()
    if isinstance(target, str) and target in graph.ids:
        ends = (target,)
    elif target is not None:
        names = dict.fromkeys([*graph.ids, *(relation.name for relation in graph.edges)])
        if isinstance(target, str) and target not in (*names, *map(str, graph.edges)):
            raise unknown_name("node type or relation", target, names)
        relation = find_relation(graph, target)
        ends = relation.source, relation.target
        kept = graph.edges[relation].nnz * (1 - resolved.split.validation_edges)
        pairs = count_pairs(kept, resolved.split)
    if labels is not None and len(ends) != 1:
        raise InputError("Labels belong to one node type. Name it, or leave the labels out.")
    found = overview(graph, ends[0] if ends else "", labels)
    if not ends:
        return found
    plan = plan_channels(graph, ends, (), resolved.channels)
    channels = estimate_channels(graph, plan, resolved.embeddings, len(found.classes), pairs)
    return replace(found, channels=channels)


def overview(graph: Graph, node_type: str, labels: pd.Series | None) -> Overview:
    """Summarise a graph and any training labels, and refuse a graph that holds them."""
    labels = pd.Series(dtype=str) if labels is None else clean_labels(labels)
    warnings = check_giveaways(graph, node_type, labels) if len(labels) else ()
    tables = graph.summary(), _degrees(graph), _classes(labels), _attributes(graph)
    return Overview(*tables, pd.DataFrame([], columns=COLUMNS), graph.notes, warnings)


def _degrees(graph: Graph) -> pd.DataFrame:
    rows = []
    for relation in graph.edges:
        for step in dict.fromkeys([Step(relation), Step(relation).back]):
            if len(counts := np.diff(step.matrix(graph).indptr)):
                tail = np.quantile(counts, [0.5, 0.99, 1], method="inverted_cdf").tolist()
                rows.append((str(relation), step.start, np.mean(counts == 0), *tail))
    return pd.DataFrame(rows, columns=["relation", "from", "isolated", "median", "p99", "max"])


def _classes(labels: pd.Series) -> pd.DataFrame:
    counts = labels.explode().dropna().astype(str).value_counts().sort_index()
    table = counts.sort_values(ascending=False, kind="stable").rename_axis("class")
    return table.reset_index(name="nodes").assign(share=lambda t: t["nodes"] / len(labels))


def _attributes(graph: Graph) -> pd.DataFrame:
    rows = [(name, *row) for name, table in graph.attributes.items() for row in _columns(table)]
    return pd.DataFrame(rows, columns=["type", "column", "kind", "blank"])


def _columns(table: pd.DataFrame | sparse.csr_array) -> list[tuple[str, str, float]]:
    """Each column of a narrow table. Of a wide one, those with most blanks and then the rest."""
    if not isinstance(table, pd.DataFrame):
        cells = max(table.shape[0] * table.shape[1], 1)
        kind = f"number, {table.nnz / cells:.1%} non-zero"
        return [(f"{table.shape[1]:,} columns", kind, np.isnan(table.data).sum() / cells)]
    found = pd.DataFrame(
        [(str(name), *_kind(column)) for name, column in table.items()],
        columns=["column", "kind", "blank"],
    )
    ranked = found.assign(common=found["kind"] == "number")
    ranked = ranked.sort_values(["common", "blank"], ascending=[True, False], kind="stable")
    rest = ranked[_MOST_COLUMNS:].groupby("kind")["blank"]
    return [
        *found.loc[ranked.index[:_MOST_COLUMNS].sort_values()].itertuples(index=False, name=None),
        *((f"{len(blanks):,} more", kind, blanks.mean()) for kind, blanks in rest),
    ]


def _kind(column: pd.Series) -> tuple[str, float]:
    """A column's kind and its share of blanks."""
    if column.dtype == object:
        return "list", (column.str.len().fillna(0) == 0).mean()
    if pd.api.types.is_numeric_dtype(column):
        return "number", column.isna().mean()
    return "text" if column.nunique() > column.count() / 2 else "category", column.isna().mean()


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
