"""Nodes of the meta-path stage."""

from hetero_experts.config import ChannelSettings, NamedPaths, ViewSettings
from hetero_experts.data import channels, views
from hetero_experts.data.graph import Graph
from hetero_experts.data.tasks import NodeTask


def plan_channels(
    graph: Graph, task: NodeTask, named: NamedPaths, settings: ChannelSettings
) -> channels.ChannelPlan:
    """Choose the paths that HOPE's backbone propagates along, and estimate their sizes."""
    return channels.plan_channels(graph, task.node_type, named, settings)


def plan_views(
    graph: Graph, task: NodeTask, named: NamedPaths, settings: ViewSettings
) -> views.ViewPlan:
    """Choose the paths that CHoE attends over, and estimate their sizes."""
    return views.plan_views(graph, task.node_type, named, settings)
