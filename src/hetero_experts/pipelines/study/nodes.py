"""Nodes of the study pipeline."""

from pathlib import Path
from typing import Any

import pandas as pd
import yaml

from hetero_experts.config import ClusterSettings, flatten
from hetero_experts.pipelines.study.recipes import recipes
from hetero_experts.workflow.studies import running, tables
from hetero_experts.workflow.studies.cache import Cache
from hetero_experts.workflow.studies.design import Study, check
from hetero_experts.workflow.studies.results import Results
from hetero_experts.workflow.studies.spec import read_spec
from hetero_experts.workflow.tracking import Tracker


def plan_study(file: Path, given: dict[str, Any]) -> Study:
    """Read the study, and check the settings of every run before any starts."""
    below, above = flatten(given["conf"]), flatten(given["command_line"])
    study = Study(file.stem, str(file.parent), read_spec(file), below, above)
    check(study, recipes())
    return study


def run_study(study: Study, cache: Path, project: Path, cluster: ClusterSettings) -> Results:
    """Compute the missing runs on Dask, and log each to MLflow."""
    return running.run_study(study, recipes(), Cache(cache), Tracker(project), cluster)


def export_results(results: Results) -> tuple[pd.DataFrame, str, str, str]:
    """Return the runs, their summary as Markdown and LaTeX, and a search's best settings."""
    summary = tables.summary_tables(results.table)
    best = yaml.safe_dump({"run": results.best}, sort_keys=False) if results.best else ""
    return results.table, tables.to_markdown(summary), tables.to_latex(summary), best
