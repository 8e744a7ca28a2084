"""Nodes of the training stage."""

from typing import Any

from hetero_experts.config import HopeSettings
from hetero_experts.data.graphs.graph import Graph
from hetero_experts.data.metapaths.views import ViewPlan, build_views
from hetero_experts.data.tasks.pairs import Pairs
from hetero_experts.data.tasks.targets import Targets
from hetero_experts.learning import baselines
from hetero_experts.learning.hope.inputs import Prepared
from hetero_experts.learning.hope.training import Model, train_model


def train_classifier(
    validation: Targets | Pairs,
    settings: HopeSettings,
    seed: int,
    device: str,
    precision: str,
    *prepared: Any,
) -> Model:
    """Train the backbone and its head, to classify nodes or pairs."""
    return train_model(Prepared(*prepared), validation, settings, seed, device, precision)


def adapt_baseline(
    pretrained: baselines.Pretrained, graph: Graph, plan: ViewPlan, *arguments: Any
) -> baselines.Adapted:
    """Fit a pre-trained baseline to each trial's shots, and predict every target node."""
    views = build_views(graph, plan)
    return baselines.adapt_baseline(pretrained, graph, plan.node_type, views, *arguments)
