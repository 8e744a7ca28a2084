"""Nodes of the embeddings stage."""

import numpy as np
import pandas as pd

from hetero_experts.config import AlignmentSettings, EmbeddingSettings
from hetero_experts.data.channels import ChannelPlan
from hetero_experts.data.graph import Graph
from hetero_experts.data.pairs import Pairs
from hetero_experts.data.targets import Targets
from hetero_experts.data.tasks import NodeTask
from hetero_experts.learning import embeddings
from hetero_experts.progress import console
from hetero_experts.workflow.footprint import check_fits, estimate_channels
from hetero_experts.workflow.overview import Overview


def estimate_memory(
    graph: Graph, plan: ChannelPlan, training: Targets | Pairs, settings: EmbeddingSettings
) -> pd.DataFrame:
    """Show what the channels will take, and refuse those that cannot fit."""
    sizes = (0, len(training)) if isinstance(training, Pairs) else (len(training.classes), 0)
    footprint = estimate_channels(graph, plan, settings, *sizes)
    console.print(f"{'Channels':<11}{'; '.join(Overview.channel_lines(footprint))}")
    check_fits(footprint, plan)
    return footprint


def fit_alignment(
    graph: Graph, task: NodeTask, settings: AlignmentSettings
) -> embeddings.NodeEncoder:
    """Fit the SVD that brings a graph's features to the width that the experts take."""
    return embeddings.fit_alignment(graph, task.node_type, settings)


def align_features(graph: Graph, alignment: embeddings.NodeEncoder) -> np.ndarray:
    """Apply it."""
    return alignment.encode(graph)
