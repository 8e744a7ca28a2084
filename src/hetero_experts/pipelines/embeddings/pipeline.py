"""Wiring of the embeddings stage."""

from kedro.pipeline import Node, Pipeline

from hetero_experts.data.channels.propagation import propagate_features
from hetero_experts.learning.choe.banks import fit_diffusion
from hetero_experts.learning.embeddings import embed_nodes, measure_nodes
from hetero_experts.learning.hope.inputs import label_channels
from hetero_experts.pipelines import FEW_SHOT, ROLES, of_method
from hetero_experts.pipelines.embeddings import nodes


def create_pipeline() -> Pipeline:
    """Align and diffuse each role's features for CHoE, and precompute HOPE's channels."""
    alignment = [
        Node(
            nodes.fit_alignment,
            ["graph", "task", "params:alignment"],
            "alignment",
            name="fit_alignment",
        ),
        Node(nodes.align_features, ["graph", "alignment"], "features", name="align_features"),
    ]
    diffusion = Node(
        fit_diffusion,
        ["graph", "view_plan", "views", "alignment", "features", "params:diffusion"],
        ["diffusion", "banks"],
        name="diffuse_features",
    )
    nodes_of_a_role = Pipeline(alignment, tags=FEW_SHOT) + Pipeline([diffusion], tags="choe")
    for_choe = [
        Pipeline(nodes_of_a_role, namespace=role, parameters={"alignment", "diffusion"})
        for role in ROLES
    ]
    for_hope = of_method(
        "hope",
        Node(
            nodes.estimate_memory,
            ["hope.graph", "hope.channel_plan", "hope.training_labels", "params:embeddings"],
            "hope.footprint",
            name="estimate_memory",
        ),
        Node(
            nodes.fit_embeddings,
            ["hope.graph", "hope.channel_plan", "params:embeddings", "hope.footprint"],
            "hope.encoders",
            name="fit_embeddings",
        ),
        Node(embed_nodes, ["hope.graph", "hope.encoders"], "hope.embeddings", name="embed_nodes"),
        Node(
            measure_nodes,
            ["hope.graph", "hope.channel_plan", "hope.encoders"],
            "hope.measures",
            name="measure_nodes",
        ),
        Node(
            propagate_features,
            ["hope.channel_plan", "hope.operators", "hope.embeddings"],
            "hope.feature_channels",
            name="propagate_features",
        ),
        Node(
            label_channels,
            ["hope.channel_plan", "hope.operators", "hope.training_labels"],
            "hope.label_channels",
            name="propagate_labels",
        ),
    )
    return Pipeline([*for_choe, for_hope])
