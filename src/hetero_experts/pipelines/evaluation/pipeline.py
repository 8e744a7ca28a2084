"""Wiring of the evaluation stage."""

from kedro.pipeline import Node, Pipeline

from hetero_experts.pipelines import METHODS, PREPARED, of_method
from hetero_experts.pipelines.evaluation import nodes
from hetero_experts.workflow.evaluation.findings import inspect_baseline, inspect_prompts
from hetero_experts.workflow.report import render_run_report

_TRIALS = ("target.graph", "target.task", "target.split", "choe.shots")


def create_pipeline() -> Pipeline:
    """Evaluate each method, and report on those that ran."""
    report = Node(
        render_run_report,
        [
            "target.graph",
            "target.task",
            "target.split",
            *(f"{name}.findings" for name in METHODS),
            "parameters",
        ],
        "report",
        name="render_report",
        tags=METHODS,
    )
    return Pipeline([_evaluate_hope(), _evaluate_choe(), _evaluate_baseline(), report])


def _evaluate_hope() -> Pipeline:
    trained = ["target.graph", "target.task", "target.split", "hope.classifier"]
    predicted = [*trained, "hope.probabilities"]
    return of_method(
        "hope",
        Node(
            nodes.predict_nodes,
            [*trained, "hope.encoders", *PREPARED],
            "hope.probabilities",
            name="predict_nodes",
        ),
        Node(
            nodes.tabulate_predictions, predicted, "hope.predictions", name="tabulate_predictions"
        ),
        Node(nodes.score_classifier, predicted, "hope.scores", name="score_classifier"),
        Node(
            nodes.inspect_classifier,
            ["hope.classifier", "hope.scores", *PREPARED],
            "hope.findings",
            name="inspect_classifier",
        ),
    )


def _evaluate_choe() -> Pipeline:
    tuned = [*_TRIALS, "choe.prompts", "choe.routed_views"]
    return of_method(
        "choe",
        Node(nodes.tabulate_first_trial, tuned, "choe.predictions", name="tabulate_first_trial"),
        Node(nodes.score_prompts, tuned, "choe.scores", name="score_trials"),
        Node(
            inspect_prompts,
            [
                "choe.pool",
                "target.view_plan",
                "choe.router",
                "choe.shots",
                "choe.prompts",
                "choe.scores",
            ],
            "choe.findings",
            name="inspect_prompts",
        ),
    )


def _evaluate_baseline() -> Pipeline:
    adapted = [*_TRIALS, "baseline.adapted"]
    return of_method(
        "baseline",
        Node(nodes.tabulate_baseline, adapted, "baseline.predictions", name="tabulate_first_trial"),
        Node(nodes.score_baseline, adapted, "baseline.scores", name="score_trials"),
        Node(
            inspect_baseline,
            [
                "baseline.pretrained",
                "target.view_plan",
                "choe.shots",
                "baseline.adapted",
                "baseline.scores",
            ],
            "baseline.findings",
            name="inspect_baseline",
        ),
    )
