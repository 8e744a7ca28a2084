"""Tells the user what a run did."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path

from kedro.io import CatalogProtocol
from kedro.pipeline import Pipeline
from rich import box
from rich.console import Console
from rich.table import Table

from hetero_experts.errors import InputError
from hetero_experts.orchestration.records import made
from hetero_experts.workflow.studies.tables import summary_tables
from hetero_experts.workflow.tracking import Run

_LOG_WIDTH = 240


def print_scores(catalog: CatalogProtocol, selected: Pipeline) -> None:
    """Print each method's test scores, above its baseline's."""
    tables = [dataset.load().headline() for _, dataset in made(catalog, selected, "scores")]
    rows = [row for table in tables for row in table.to_numpy().tolist()]
    _print_table(list(tables[0]) if tables else [], rows)


def print_places(
    run: Run, catalog: CatalogProtocol, selected: Pipeline, models: Mapping[str, str]
) -> None:
    """Print where the report, the other files and the logged models are."""
    for name, dataset in made(catalog, selected, "file"):
        print(f"{name:<20} {_short(dataset.path)}")
    for name, dataset in made(catalog, selected, "model"):
        print(f"{name:<20} {_short(dataset.path.parent)}\n{'  in MLflow':<20} {models[name]}")
    print(f"{'MLflow run':<20} {run.id}")


def print_study(run: Run, catalog: CatalogProtocol, pipeline: Pipeline) -> None:
    """Print a study's scores and files. Raise if any of its runs failed."""
    results = catalog.load("study.outcome")
    for table in summary_tables(results.table)[:1]:
        _print_table(
            ["Test scores, in percent", *table.cells.columns[1:]], table.cells.to_numpy().tolist()
        )
    print_places(run, catalog, pipeline, {})
    if failed := len(results.failed):
        raise InputError(
            f"{failed} of {len(results.table)} runs failed; the report gives the causes. "
            "The same command retries them."
        )
    if results.trials is not None and results.best is None:
        raise InputError("No trial of the search had valid settings.")


def _print_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    table = Table(*header, box=box.SIMPLE, pad_edge=False)
    for row in rows:
        table.add_row(*row)
    console = Console(markup=False, highlight=False, emoji=False)
    if not console.is_terminal:
        console.width = _LOG_WIDTH
    console.print(table if rows else "")


def _short(path: Path) -> str:
    return os.path.relpath(path) if path.is_relative_to(Path.cwd()) else str(path)
