"""Tells MLflow and the user what a run did.

A catalog entry's ``metadata.track`` says what becomes of it: ``curves``, ``scores``, ``file``
or ``model``.
"""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

from kedro.framework.context import KedroContext
from kedro.io import CatalogProtocol
from kedro.pipeline import Pipeline
from rich import box
from rich.console import Console
from rich.table import Table

from hetero_experts.errors import InputError
from hetero_experts.orchestration.planning import versioned
from hetero_experts.workflow.studies.tables import summary_tables
from hetero_experts.workflow.tracking import Run, Tracker

_LOG_WIDTH = 240


def tracked(
    context: KedroContext, pipeline_names: list[str] | None, store: Mapping[str, Any]
) -> AbstractContextManager[Run]:
    """Open the MLflow run of a session."""
    what = "+".join(sorted(pipeline_names or ["default"]))
    tags = {"kedro.pipelines": what, "kedro.session": store["session_id"]}
    if "cli" in store:
        tags["kedro.command"] = store["cli"]["command_path"]
    if "git" in store:
        tags["mlflow.source.git.commit"] = store["git"]["commit_sha"]
    name = f"{what} on {context.params['dataset']}"
    return Tracker(context.project_path).track(name, tags)


def log_datasets(run: Run, catalog: CatalogProtocol, selected: Pipeline) -> None:
    """Log the version and fingerprint of all that the run used, and whatever it got to make."""
    datasets = versioned(catalog)
    for name in sorted(selected.datasets() & datasets.keys()):
        if record := datasets[name].provenance():
            for each, origin in (record.ancestors | {name: record.origin}).items():
                run.note_tags({f"fingerprint.{each}": origin.fingerprint})
                run.note_tags({f"version.{each}": origin.version} if origin.version else {})
    for name, dataset in _made(catalog, selected, "curves"):
        run.note_curves(dataset.load().history, prefix=f"{name}.")
    for name, dataset in _made(catalog, selected, "scores"):
        run.note_metrics(dataset.load().metrics, prefix=name.removesuffix("scores"))
    run.attach(dataset.path for _, dataset in _made(catalog, selected, "file"))


def log_models(run: Run, catalog: CatalogProtocol, selected: Pipeline) -> dict[str, str]:
    """Log each new model together with the graph, and return its URI."""
    return {
        name: run.log_model(
            name.removesuffix(".model"), dataset.load(), catalog.load("target.graph")
        )
        for name, dataset in _made(catalog, selected, "model")
    }


def print_scores(catalog: CatalogProtocol, selected: Pipeline) -> None:
    """Print each method's test scores, above its baseline's."""
    tables = [dataset.load().headline() for _, dataset in _made(catalog, selected, "scores")]
    rows = [row for table in tables for row in table.to_numpy().tolist()]
    _print_table(list(tables[0]) if tables else [], rows)


def print_places(
    run: Run, catalog: CatalogProtocol, selected: Pipeline, models: Mapping[str, str]
) -> None:
    """Print where the report, the other files and the logged models are."""
    for name, dataset in _made(catalog, selected, "file"):
        print(f"{name:<20} {_short(dataset.path)}")
    for name, dataset in _made(catalog, selected, "model"):
        print(f"{name:<20} {_short(dataset.path.parent)}\n{'  in MLflow':<20} {models[name]}")
    print(f"{'MLflow run':<20} {run.id}")


def close_study(context: KedroContext, catalog: CatalogProtocol, pipeline: Pipeline) -> None:
    """Attach a study's files to its parent run and print its scores. Raise if any run failed."""
    results = catalog.load("study.outcome")
    run = Tracker(context.project_path).run(results.mlflow_run)
    run.attach(dataset.path for _, dataset in _made(catalog, pipeline, "file"))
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


def _made(catalog: CatalogProtocol, selected: Pipeline, track: str) -> Iterator[tuple[str, Any]]:
    for name, dataset in sorted(versioned(catalog).items(), reverse=True):
        wanted = dataset.metadata.get("track") == track and name in selected.all_outputs()
        if wanted and dataset.exists():
            yield name, dataset


def _short(path: Path) -> str:
    return os.path.relpath(path) if path.is_relative_to(Path.cwd()) else str(path)
