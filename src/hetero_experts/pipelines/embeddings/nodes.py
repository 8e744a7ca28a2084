"""Nodes of the embeddings stage."""

import numpy as np

from hetero_experts.config import AlignmentSettings
from hetero_experts.data.graph import Graph
from hetero_experts.data.tasks import NodeTask
from hetero_experts.learning import embeddings


def fit_alignment(
    graph: Graph, task: NodeTask, settings: AlignmentSettings
) -> embeddings.NodeEncoder:
    """Fit the SVD that brings a graph's features to the width that the experts take."""
    return embeddings.fit_alignment(graph, task.node_type, settings)


def align_features(graph: Graph, alignment: embeddings.NodeEncoder) -> np.ndarray:
    """Apply it."""
    return alignment.encode(graph)
