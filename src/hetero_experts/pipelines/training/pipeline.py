"""Wiring of the training stage."""

from kedro.pipeline import Node, Pipeline

from hetero_experts.data.tasks.shots import choose_shots
from hetero_experts.learning.choe.prompt_tuning import tune_prompts
from hetero_experts.learning.choe.routing import fit_router
from hetero_experts.pipelines import PREPARED, of_method
from hetero_experts.pipelines.training import nodes
from hetero_experts.workflow.estimators.bundles import bundle_choe, bundle_hope


def create_pipeline() -> Pipeline:
    """Train HOPE's network, route once and tune all of CHoE's trials, or adapt a baseline."""
    for_hope = of_method(
        "hope",
        Node(
            nodes.train_classifier,
            [
                "hope.validation_labels",
                "params:hope",
                "params:seed",
                "params:device",
                "params:precision",
                *PREPARED,
            ],
            "hope.classifier",
            name="train_classifier",
        ),
        Node(
            bundle_hope,
            [
                "hope.graph",
                "target.task",
                "hope.channel_plan",
                "hope.encoders",
                "hope.training_labels",
                "hope.classifier",
                "parameters",
            ],
            "hope.model",
            name="bundle_model",
        ),
    )
    for_choe = of_method(
        "choe",
        Node(
            choose_shots,
            [
                "target.graph",
                "target.task",
                "target.split",
                "params:choe.protocol",
                "params:choe.shots",
                "params:choe.trials",
                "params:seed",
            ],
            "choe.shots",
            name="draw_shots",
            tags="baseline",
        ),
        Node(
            fit_router,
            ["choe.pool", "target.views", "target.banks", "params:routing", "params:device"],
            ["choe.router", "choe.routed_views"],
            name="route_views",
        ),
        Node(
            tune_prompts,
            ["choe.router", "choe.routed_views", "choe.shots", "params:choe", "params:device"],
            "choe.prompts",
            name="tune_prompts",
        ),
        Node(
            bundle_choe,
            [
                "target.graph",
                "choe.pool",
                "target.view_plan",
                "target.alignment",
                "choe.router",
                "choe.prompts",
                "target.diffusion",
                "choe.shots",
                "parameters",
            ],
            "choe.model",
            name="bundle_model",
        ),
    )
    for_baseline = of_method(
        "baseline",
        Node(
            nodes.adapt_baseline,
            [
                "baseline.pretrained",
                "target.graph",
                "target.view_plan",
                "target.features",
                "choe.shots",
                "params:baseline.epochs",
                "params:baseline.learning_rate",
                "params:seed",
            ],
            "baseline.adapted",
            name="adapt_baseline",
        ),
    )
    return for_hope + for_choe + for_baseline
