"""Chooses each node type's encoder: by its attributes if it has any, or else by the method."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from hetero_experts.config import EmbeddingSettings
from hetero_experts.data.channels.plan import ChannelPlan
from hetero_experts.data.graphs.graph import Graph
from hetero_experts.errors import lookup
from hetero_experts.learning.embeddings.base import Encoder
from hetero_experts.learning.embeddings.complex import train_complex
from hetero_experts.learning.embeddings.line import train_line
from hetero_experts.learning.embeddings.metapath2vec import train_metapath2vec
from hetero_experts.learning.embeddings.numbering import count_nodes
from hetero_experts.learning.embeddings.svd import NodeEncoder, fit_svd, has_usable_attributes
from hetero_experts.learning.embeddings.vectors import vector_encoders

Method = Callable[[Graph, Sequence[str], EmbeddingSettings], Mapping[str, Encoder]]

_MOST_MEASURES = 64


def _trained(train: Callable[[Graph, EmbeddingSettings], np.ndarray]) -> Method:
    """Make a method of a function that trains a vector for every node of every type."""

    def fit(
        graph: Graph, node_types: Sequence[str], settings: EmbeddingSettings
    ) -> Mapping[str, Encoder]:
        if any(matrix.nnz for matrix in graph.edges.values()):
            table = train(graph, settings)
        else:
            table = np.zeros((count_nodes(graph), settings.embedding_dim), dtype=np.float32)
        return vector_encoders(graph, node_types, table, settings.method)

    return fit


METHODS: dict[str, Method] = {
    "svd": fit_svd,
    "complex": _trained(lambda graph, settings: train_complex(graph, settings).nodes),
    "line": _trained(train_line),
    "metapath2vec": _trained(train_metapath2vec),
}


def fit_embeddings(
    graph: Graph, plan: ChannelPlan, settings: EmbeddingSettings
) -> dict[str, Encoder]:
    """Fit an encoder for every type whose features the plan reads."""
    method = lookup(METHODS, settings.method, "embedding method")
    if not settings.use_attributes:
        graph = replace(graph, attributes={})
    described = [
        n for n in plan.feature_types if method is fit_svd or has_usable_attributes(graph, n)
    ]
    bare = [name for name in plan.feature_types if name not in described]
    encoders: dict[str, Encoder] = {}
    for fit, node_types in (method, bare), (fit_svd, described):
        if node_types:
            encoders.update(fit(graph, node_types, settings))
    return {name: encoders[name] for name in plan.feature_types}


def embed_nodes(graph: Graph, encoders: Mapping[str, Encoder]) -> dict[str, np.ndarray]:
    """Return each type's features."""
    return {name: encoder.encode(graph) for name, encoder in encoders.items()}


def measure_nodes(graph: Graph, plan: ChannelPlan, encoders: Mapping[str, Encoder]) -> pd.DataFrame:
    """The classified type's scaled measurements by id, unless it has too many."""
    encoder = encoders[plan.node_type]
    columns = encoder.attributes if isinstance(encoder, NodeEncoder) else None
    if columns is None or len(columns.centre) > _MOST_MEASURES:
        return pd.DataFrame()
    values = columns.measures(graph.attributes[plan.node_type])
    return pd.DataFrame(values, graph.ids[plan.node_type])
