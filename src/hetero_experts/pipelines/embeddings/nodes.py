"""Nodes of the embeddings stage."""

import numpy as np
import pandas as pd

from hetero_experts.config import AlignmentSettings, EmbeddingSettings
from hetero_experts.data.channels.plan import ChannelPlan
from hetero_experts.data.graphs.graph import Graph
from hetero_experts.data.tasks.nodes import NodeTask
from hetero_experts.data.tasks.pairs import Pairs
from hetero_experts.data.tasks.targets import Targets
from hetero_experts.learning import embeddings
from hetero_experts.progress import console
from hetero_experts.workflow.overview.display import Overview
from hetero_experts.workflow.overview.footprint import check_fits, estimate_training


def estimate_memory(
    graph: Graph, plan: ChannelPlan, training: Targets | Pairs, settings: EmbeddingSettings
) -> pd.DataFrame:
    """Show what the channels will take, and refuse those that cannot fit."""
    footprint = estimate_training(graph, plan, training, settings)
    console.print(f"{'Channels':<11}{'; '.join(Overview.channel_lines(footprint))}")
    check_fits(footprint, plan)
    return footprint


def fit_embeddings(
    graph: Graph, plan: ChannelPlan, settings: EmbeddingSettings, footprint: pd.DataFrame
) -> dict[str, embeddings.Encoder]:
    """Fit each type's encoder. It waits for the ``footprint``, which refuses a job too large."""
    return embeddings.fit_embeddings(graph, plan, settings)


def fit_alignment(
    graph: Graph, task: NodeTask, settings: AlignmentSettings
) -> embeddings.NodeEncoder:
    """Fit the SVD that brings a graph's features to the width that the experts take."""
    return embeddings.fit_alignment(graph, task.node_type, settings)


def align_features(graph: Graph, alignment: embeddings.NodeEncoder) -> np.ndarray:
    """Apply it."""
    return alignment.encode(graph)
