"""Wiring of the pre-training stage."""

from kedro.pipeline import Node, Pipeline

from hetero_experts.learning.choe.pretraining import pretrain
from hetero_experts.pipelines import of_method
from hetero_experts.pipelines.choe_pretraining import nodes


def create_pipeline() -> Pipeline:
    """Pre-train on the source alone, so that one stored model serves every target."""
    experts = Node(
        pretrain,
        ["source.views", "source.banks", "params:pretraining", "params:seed", "params:device"],
        "choe.pool",
        name="pretrain_experts",
    )
    baseline = Node(
        nodes.pretrain_baseline,
        [
            "source.graph",
            "source.view_plan",
            "source.features",
            "params:baseline.name",
            "params:baseline.pretraining_epochs",
            "params:baseline.pretraining_learning_rate",
            "params:seed",
        ],
        "baseline.pretrained",
        name="pretrain_baseline",
    )
    return of_method("choe", experts) + of_method("baseline", baseline)
