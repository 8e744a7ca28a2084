"""ComplEx (Trouillon et al., https://arxiv.org/abs/1606.06357): each edge is a typed triple."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from hetero_experts.config import EmbeddingSettings
from hetero_experts.data.graphs.graph import Graph
from hetero_experts.errors import InputError
from hetero_experts.learning.embeddings.descent import Table, batches, descend
from hetero_experts.learning.embeddings.numbering import count_nodes, list_edges
from hetero_experts.nn.embeddings import complex_loss

_EPOCHS = 20
_SPREAD = 0.1


class ComplexVectors(NamedTuple):
    """A trained model, to be scored with ``nn.embeddings.complex_queries``.

    Attributes:
        nodes: ``[nodes of all types, dim]``.
        relations: ``[relations, 2, dim]``: from source to target, and from target to source.
    """

    nodes: np.ndarray
    relations: np.ndarray


def train_complex(
    graph: Graph,
    settings: EmbeddingSettings,
    *,
    batch_edges: int = 256,
    rate: float = 0.2,
    penalty: float = 0.02,
) -> ComplexVectors:
    """Train on every edge once an epoch, in both directions and whatever its weight.

    Args:
        graph: A graph with at least one edge.
        settings: The width, epochs and seed.
        batch_edges: The edges in a batch, whose distinct ends are the negatives.
        rate: The first epoch's learning rate.
        penalty: The weight of the cubed absolute values of a batch's vectors.
    """
    dim = settings.embedding_dim
    if dim % 2:
        raise InputError(f"ComplEx needs an even embedding_dim, not {dim}: it holds pairs.")
    rng = np.random.default_rng(settings.embedding_seed)
    edges = list_edges(graph)
    degrees = np.bincount(edges.ends.ravel())
    nodes = Table(count_nodes(graph), dim, _SPREAD, rng)
    relations = Table(2 * len(graph.edges), dim, _SPREAD, rng)

    def losses() -> Iterator[Tensor]:
        for batch in batches(len(edges.ends), batch_edges, rng):
            rows, ends = np.unique(edges.ends.take(batch, axis=0), return_inverse=True)
            chances = 1 - (1 - min(len(batch) / len(edges.ends), 1)) ** degrees[rows]
            yield complex_loss(
                nodes.take(rows),
                torch.from_numpy(ends).view(-1, 2),
                relations.take(2 * edges.relations[batch, None] + [0, 1]),
                torch.from_numpy(chances).float(),
                penalty,
            )

    epochs = settings.embedding_epochs or _EPOCHS
    descend([nodes, relations], losses, epochs=epochs, rate=rate, title="Training ComplEx")
    return ComplexVectors(nodes.vectors, relations.vectors.reshape(-1, 2, dim))
