"""Fills the report templates."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import pandas as pd

from hetero_experts.config import flatten
from hetero_experts.data.graphs.graph import Graph
from hetero_experts.data.tasks.dataset import Task
from hetero_experts.learning.metrics.links import HITS
from hetero_experts.workflow.evaluation.findings import BaselineFindings, ChoeFindings, HopeFindings
from hetero_experts.workflow.evaluation.scoring import MAJORITY, format_score
from hetero_experts.workflow.problems import AnySplit, summarise
from hetero_experts.workflow.report.charts import line_chart, reliability_chart
from hetero_experts.workflow.studies import tables
from hetero_experts.workflow.studies.design import Study
from hetero_experts.workflow.studies.results import Results
from hetero_experts.workflow.templates import TEMPLATES

TEMPLATES.globals.update(
    line_chart=line_chart,
    reliability_chart=reliability_chart,
    format_score=format_score,
    MAJORITY=MAJORITY,
    HITS=HITS,
)


def render_run_report(
    graph: Graph,
    task: Task,
    split: AnySplit,
    hope: HopeFindings | None,
    choe: ChoeFindings | None,
    baseline: BaselineFindings | None,
    parameters: Mapping[str, Any],
) -> str:
    """Return the report of one run, on whichever methods it has findings for.

    Args:
        graph: The target graph.
        task: Its task.
        split: Its split.
        hope: The supervised model's findings.
        choe: The few-shot model's findings.
        baseline: A few-shot baseline's findings.
        parameters: ``dataset``, ``source`` and the settings behind the findings.
    """
    page = TEMPLATES.get_template("run.html")
    findings = {"hope": hope, "choe": choe, "baseline": baseline}
    overview = summarise(graph, task, split)
    overview = replace(overview, channels=hope.channels) if hope else overview
    return page.render(overview=overview, task=task, **findings, settings=flatten(parameters))


def render_study_report(study: Study, results: Results) -> str:
    """Return a study's report: failures, summary tables, sensitivity plots and any search."""
    summary = tables.summary_tables(results.table)
    return TEMPLATES.get_template("study.html").render(
        study=study,
        results=results,
        tables=summary,
        sweeps=list(tables.sweeps(results.table)),
        markdown=tables.to_markdown(summary),
        latex=tables.to_latex(summary),
        **({} if results.trials is None else _trial_views(results.trials)),
    )


def _trial_views(trials: pd.DataFrame) -> dict[str, pd.DataFrame]:
    name = trials.columns[2]
    scores = trials.set_index("trial")[name].astype(float)
    complete = scores.where(trials["state"].to_numpy() == "complete")
    ranked = trials.sort_values(["state", name], ascending=[True, False])
    cells = ranked.map(lambda x: f"{x:.4g}" if isinstance(x, float) else str(x), na_action="ignore")
    return {
        "trial_curves": pd.DataFrame({"trial": scores, "best so far": complete.cummax().ffill()}),
        "trial_cells": cells.fillna(""),
    }
