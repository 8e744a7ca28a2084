"""Wiring of the evaluation stage."""

from kedro.pipeline import Node, Pipeline

from hetero_experts.pipelines import METHODS, PREPARED, of_method
from hetero_experts.pipelines.evaluation import nodes
from hetero_experts.workflow.findings import inspect_prompts
from hetero_experts.workflow.report import render_run_report
from hetero_experts.workflow.scoring import score_trials


def create_pipeline() -> Pipeline:
    """Evaluate each method, and report on those that ran."""
    report = Node(
        render_run_report,
        ["target.graph", "target.task", "hope.findings", "choe.findings", "parameters"],
        "report",
        name="render_report",
        tags=METHODS,
    )
    return Pipeline([_evaluate_hope(), _evaluate_choe(), report])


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
    trials = ["choe.shots", "choe.prompts", "choe.routed_views"]
    return of_method(
        "choe",
        Node(
            nodes.tabulate_first_trial,
            ["target.graph", "target.task", *trials],
            "choe.predictions",
            name="tabulate_first_trial",
        ),
        Node(
            score_trials,
            ["target.graph", "target.task", "target.split", *trials],
            "choe.scores",
            name="score_trials",
        ),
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
