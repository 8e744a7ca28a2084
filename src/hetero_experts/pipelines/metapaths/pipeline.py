"""Wiring of the meta-path stage."""

from kedro.pipeline import Node, Pipeline

from hetero_experts.data.channels.propagation import build_operators
from hetero_experts.learning.choe.experts import prepare_views
from hetero_experts.pipelines import ROLES, of_method
from hetero_experts.pipelines.metapaths import nodes


def create_pipeline() -> Pipeline:
    """Plan and build CHoE's views of each role's graph, and HOPE's operators on the target."""
    views = [
        Node(
            nodes.plan_views,
            ["graph", "task", "params:named", "params:settings"],
            "view_plan",
            name="plan_views",
            tags="baseline",
        ),
        Node(prepare_views, ["graph", "view_plan", "params:experts"], "views", name="build_views"),
    ]
    for_choe = [
        Pipeline(
            views,
            namespace=role,
            parameters={
                "named": f"metapaths.{role}",
                "settings": "views",
                "experts": "pretraining.experts",
            },
            tags="choe",
        )
        for role in ROLES
    ]
    for_hope = of_method(
        "hope",
        Node(
            nodes.plan_channels,
            ["hope.graph", "target.task", "params:metapaths.target", "params:channels"],
            "hope.channel_plan",
            name="plan_channels",
        ),
        Node(
            build_operators,
            ["hope.graph", "hope.channel_plan"],
            "hope.operators",
            name="build_operators",
        ),
    )
    return Pipeline([*for_choe, for_hope])
