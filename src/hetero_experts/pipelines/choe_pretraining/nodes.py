"""Nodes of the pre-training stage."""

from typing import Any

from hetero_experts.data.graphs.graph import Graph
from hetero_experts.data.metapaths.views import ViewPlan, build_views
from hetero_experts.learning import baselines


def pretrain_baseline(graph: Graph, plan: ViewPlan, *arguments: Any) -> baselines.Pretrained:
    """Pre-train a baseline on the source's target type."""
    return baselines.pretrain_baseline(graph, plan.node_type, build_views(graph, plan), *arguments)
