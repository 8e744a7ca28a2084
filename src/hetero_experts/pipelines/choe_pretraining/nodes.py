"""Nodes of the pre-training stage."""

from typing import Any

from hetero_experts.data.dataset import Task
from hetero_experts.data.graph import Graph
from hetero_experts.learning import baselines


def pretrain_baseline(graph: Graph, task: Task, *arguments: Any) -> baselines.Pretrained:
    """Pre-train a baseline on the source's target type."""
    return baselines.pretrain_baseline(graph, task.node_type, *arguments)
