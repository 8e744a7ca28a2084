"""Estimates the memory of a plan's channels, before any embedding is fitted."""

import numpy as np
import pandas as pd

from hetero_experts.config import EmbeddingSettings, SplitSettings
from hetero_experts.data.channels.plan import (
    FEWER_FEATURES,
    FEWER_LABELS,
    ChannelPlan,
    check_size,
)
from hetero_experts.data.graphs.graph import Graph
from hetero_experts.data.graphs.hashing import hash_order
from hetero_experts.data.memory import check_memory
from hetero_experts.data.metapaths.paths import steps_from
from hetero_experts.data.tasks.pairs import Pairs
from hetero_experts.data.tasks.targets import Targets
from hetero_experts.learning.embeddings.attributes import AttributeEncoder
from hetero_experts.learning.embeddings.svd import TABLE_WIDTH
from hetero_experts.learning.hope.inputs import Prepared

_SAMPLE = 5000
_BYTES = np.dtype(np.float32).itemsize
COLUMNS = ["name", "kind", "pairs", "bytes"]


def estimate_channels(
    graph: Graph,
    plan: ChannelPlan,
    embeddings: EmbeddingSettings,
    num_classes: int,
    num_pairs: int,
) -> pd.DataFrame:
    """List each channel's ``name``, ``kind``, connected ``pairs`` and ``bytes``.

    A subgraph's pairs are its edges. A sampled backbone's messages are listed, and take no memory
    before training. Label channels have a row for each node, or for each of a link's ``num_pairs``.
    """
    pairs = dict(zip(plan.sizes["meta-path"], plan.sizes["estimated pairs"], strict=True))
    nodes = {name: len(ids) for name, ids in graph.ids.items()}
    widths = {name: _width(graph, name, embeddings) for name in plan.feature_types}
    rows = [
        (path.name, "features", pairs[path.name], nodes[path.start] * widths[path.end])
        for path in plan.feature_paths
    ]
    for each in plan.subgraphs:
        edges = sum(graph.edges[step.relation].nnz for step in each.steps if not step.backwards)
        cells = nodes[each.start] * (each.hops + 1) * max(widths.values())
        rows.append((each.name, "subgraphs", edges, cells))
    for relation in dict.fromkeys(step.relation for step in plan.message_steps):
        rows.append((str(relation), "messages", graph.edges[relation].nnz, 0))
    if num_pairs or num_classes:
        cells = num_pairs or nodes[plan.node_type] * num_classes
        rows += [(path.name, "labels", pairs[path.name], cells) for path in plan.label_paths]
    for role, end in ("source", plan.node_types[0]), ("target", plan.node_types[-1]):
        if count := sum(step.start == end for step in plan.degree_steps):
            rows.append((f"{role} degrees", "labels", num_pairs, num_pairs * count))
    table = pd.DataFrame(rows, columns=COLUMNS)
    return table.assign(bytes=table["bytes"] * _BYTES)


def estimate_training(
    graph: Graph, plan: ChannelPlan, training: Targets | Pairs, embeddings: EmbeddingSettings
) -> pd.DataFrame:
    """The same for these training labels or pairs."""
    sizes = (0, len(training)) if isinstance(training, Pairs) else (len(training.classes), 0)
    return estimate_channels(graph, plan, embeddings, *sizes)


def measure_channels(prepared: Prepared) -> pd.DataFrame:
    """The same table, of channels that have been computed."""
    pairs = prepared.plan.sizes.set_index("meta-path")["estimated pairs"]
    kinds = {"features": prepared.features, "labels": prepared.labels}
    rows = [
        (name, kind, pairs.get(name, 0), channel.nbytes)
        for kind, channels in kinds.items()
        for name, channel in channels.items()
    ]
    return pd.DataFrame(rows, columns=COLUMNS)


def check_fits(channels: pd.DataFrame, plan: ChannelPlan) -> None:
    """Refuse, before any embedding is fitted, channels above the plan's or the machine's limit."""
    labels = channels["kind"] == "labels"
    sizes = {FEWER_FEATURES: channels["bytes"][~labels], FEWER_LABELS: channels["bytes"][labels]}
    for remedy, each in sizes.items():
        check_size(plan, each.sum() // _BYTES, remedy)
    larger = max(sizes, key=lambda remedy: sizes[remedy].sum())
    check_memory(channels["bytes"].sum(), f"Lower {larger}")


def count_pairs(edges: float, split: SplitSettings) -> int:
    """The true and false pairs that a link task learns from, given its training edges."""
    return round(min(edges * split.supervision, split.max_supervision)) * (1 + split.negatives)


def _width(graph: Graph, node_type: str, settings: EmbeddingSettings) -> int:
    """The most features that a type gets. An SVD gives fewer where columns are redundant."""
    ids, dim = graph.ids[node_type], settings.embedding_dim
    if settings.use_attributes and len(ids) and node_type in graph.attributes:
        table, rows = graph.attributes[node_type], hash_order(ids)[:_SAMPLE]
        if isinstance(table, pd.DataFrame):
            sample = table.iloc[rows].reset_index(drop=True)
            columns = sum(block.shape[1] for block in AttributeEncoder.fit(sample).blocks(sample))
        else:
            columns = table.shape[1]
        if columns:
            return min(columns if columns <= TABLE_WIDTH else dim, columns, len(ids))
    if settings.method != "svd":
        return dim
    neighbours = sum(len(graph.ids[step.end]) for step in steps_from(graph, node_type))
    return max(min(dim, len(ids), neighbours), 1)
