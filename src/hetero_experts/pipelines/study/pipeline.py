"""Wiring of the study pipeline."""

from kedro.pipeline import Node, Pipeline

from hetero_experts.pipelines.study import nodes
from hetero_experts.workflow.report import render_study_report


def create_pipeline() -> Pipeline:
    """Plan a study, run it, and write its tables and report."""
    exports = ["results", "markdown", "latex", "best_settings"]
    return Pipeline(
        [
            Node(nodes.plan_study, ["file", "params:given"], "plan", name="plan_study"),
            Node(
                nodes.run_study,
                ["plan", "cache", "project", "params:cluster"],
                "outcome",
                name="run_study",
            ),
            Node(nodes.export_results, "outcome", exports, name="export_results"),
            Node(render_study_report, ["plan", "outcome"], "report", name="render_report"),
        ],
        namespace="study",
        parameters={"given", "cluster"},
    )
