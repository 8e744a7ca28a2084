"""Nodes of the meta-path stage."""

from hetero_experts.config import ChannelSettings, NamedPaths, ViewSettings
from hetero_experts.data.channels import plan
from hetero_experts.data.graphs.graph import Graph
from hetero_experts.data.metapaths import views
from hetero_experts.data.tasks.dataset import Task


def plan_channels(
    graph: Graph, task: Task, named: NamedPaths, settings: ChannelSettings
) -> plan.ChannelPlan:
    """Choose the paths that HOPE's backbone propagates along, and estimate their sizes."""
    return plan.plan_channels(graph, task.ends, named, settings)


def plan_views(
    graph: Graph, task: Task, named: NamedPaths, settings: ViewSettings
) -> views.ViewPlan:
    """Choose the paths that CHoE attends over, and estimate their sizes."""
    return views.plan_views(graph, task.node_type, named, settings)
