"""Node features: from a type's attributes, or from the graph's structure by one of ``METHODS``."""

from hetero_experts.learning.embeddings.base import Encoder
from hetero_experts.learning.embeddings.fitting import (
    METHODS,
    embed_nodes,
    fit_embeddings,
    measure_nodes,
)
from hetero_experts.learning.embeddings.svd import NodeEncoder, fit_alignment, fit_structure

__all__ = [
    "METHODS",
    "Encoder",
    "NodeEncoder",
    "embed_nodes",
    "fit_alignment",
    "fit_embeddings",
    "fit_structure",
    "measure_nodes",
]
