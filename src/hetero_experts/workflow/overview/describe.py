"""Measures what a graph holds, and what training will make of it."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from hetero_experts.data.channels.plan import plan_channels
from hetero_experts.data.graphs.graph import Graph, as_graph
from hetero_experts.data.metapaths.paths import Step
from hetero_experts.data.tasks.leakage import check_leakage
from hetero_experts.data.tasks.pairs import find_relation
from hetero_experts.data.tasks.targets import clean_labels
from hetero_experts.errors import InputError, unknown_name
from hetero_experts.workflow.overview.display import Overview
from hetero_experts.workflow.overview.footprint import COLUMNS, count_pairs, estimate_channels
from hetero_experts.workflow.presets import nest, resolve_settings

_MOST_COLUMNS = 20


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
    graph, nested = as_graph(graph), nest(settings, "channels", "embeddings", "split")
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
    warnings = check_leakage(graph, node_type, labels) if len(labels) else ()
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
