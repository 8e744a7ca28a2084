"""Fills the report templates. Everything that comes from the user's files is escaped."""

from collections.abc import Mapping
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from hetero_experts.config import flatten
from hetero_experts.data.graph import Graph
from hetero_experts.data.tasks import NodeTask
from hetero_experts.workflow.findings import ChoeFindings, HopeFindings
from hetero_experts.workflow.report.charts import line_chart
from hetero_experts.workflow.scoring import MAJORITY, format_score

_TEMPLATES = Environment(
    loader=PackageLoader(__package__),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.globals.update(line_chart=line_chart, format_score=format_score, MAJORITY=MAJORITY)


def render_run_report(
    graph: Graph,
    task: NodeTask,
    hope: HopeFindings | None,
    choe: ChoeFindings | None,
    parameters: Mapping[str, Any],
) -> str:
    """Return the report of one run, on whichever methods it has findings for.

    Args:
        graph: The target graph.
        task: Its task.
        hope: The supervised model's findings.
        choe: The few-shot model's findings.
        parameters: ``dataset``, ``source`` and the settings behind the findings.
    """
    page = _TEMPLATES.get_template("run.html")
    return page.render(graph=graph, task=task, hope=hope, choe=choe, settings=flatten(parameters))
