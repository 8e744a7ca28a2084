"""Second-order LINE (Tang et al., https://arxiv.org/abs/1503.03578): each edge is a sentence."""

import numpy as np

from hetero_experts.config import EmbeddingSettings
from hetero_experts.data.graphs.graph import Graph
from hetero_experts.learning.embeddings.numbering import count_nodes, list_edges
from hetero_experts.learning.embeddings.skip_gram import train_skip_gram

_EPOCHS = 30
_GROUP_EDGES = 16


def train_line(graph: Graph, settings: EmbeddingSettings) -> np.ndarray:
    """Return ``[nodes of all types, dim]`` vectors, for a graph with at least one edge."""
    edges = list_edges(graph)
    return train_skip_gram(
        lambda rng: edges.ends.repeat(draw_counts(edges.weights, rng), axis=0),
        count_nodes(graph),
        settings,
        window=1,
        group=_GROUP_EDGES,
        default_epochs=_EPOCHS,
        title="Training LINE",
    )


def draw_counts(weights: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Share as many draws as there are edges among them, in proportion to their weights.

    The draws are evenly spaced, so edges of equal weight are each drawn once.
    """
    bounds = weights.cumsum(dtype=np.float64)
    bounds *= len(weights) / bounds[-1]
    bounds += rng.random()
    return np.diff(bounds.astype(np.int64), prepend=0)
