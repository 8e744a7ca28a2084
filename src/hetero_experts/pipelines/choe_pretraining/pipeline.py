"""Wiring of the pre-training stage."""

from kedro.pipeline import Node, Pipeline

from hetero_experts.learning.pretraining import pretrain
from hetero_experts.pipelines import of_method


def create_pipeline() -> Pipeline:
    """Pre-train on the source alone, so that one stored pool serves every target."""
    inputs = ["source.views", "source.features", "params:pretraining", "params:seed"]
    return of_method("choe", Node(pretrain, inputs, "choe.pool", name="pretrain_experts"))
