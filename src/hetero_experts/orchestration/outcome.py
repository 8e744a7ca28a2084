"""Tells MLflow and the user what a run did.

A catalog entry's ``metadata.track`` says what becomes of it: ``curves``, ``scores`` or ``file``.
"""

import os
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

from kedro.framework.context import KedroContext
from kedro.io import CatalogProtocol
from kedro.pipeline import Pipeline
from rich import box
from rich.console import Console
from rich.table import Table

from hetero_experts.orchestration.planning import versioned
from hetero_experts.workflow.scoring import MAJORITY, format_score
from hetero_experts.workflow.tracking import Run, Tracker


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


def print_summary(run: Run, catalog: CatalogProtocol, selected: Pipeline) -> None:
    """Print the scores and where things are, on standard output."""
    console = Console(markup=False, highlight=False, emoji=False, soft_wrap=True)
    table = Table("Test scores", "Macro-F1", "Micro-F1", "nodes", box=box.SIMPLE, pad_edge=False)
    for _, dataset in _made(catalog, selected, "scores"):
        for row in dataset.load().table.query("split == 'test'").to_dict("records"):
            scores = format_score(row, "macro_f1"), format_score(row, "micro_f1")
            model = f"  {MAJORITY}" if row["model"] == MAJORITY else row["model"]
            table.add_row(model, *scores, f"{row['nodes']:,}")
    console.print(table if table.row_count else "")
    for name, dataset in _made(catalog, selected, "file"):
        console.print(f"{name:<17} {_short(dataset.path)}")
    console.print(f"{'MLflow run':<17} {run.id}")


def _made(catalog: CatalogProtocol, selected: Pipeline, track: str) -> Iterator[tuple[str, Any]]:
    for name, dataset in sorted(versioned(catalog).items(), reverse=True):
        wanted = dataset.metadata.get("track") == track and name in selected.all_outputs()
        if wanted and dataset.exists():
            yield name, dataset


def _short(path: Path) -> str:
    return os.path.relpath(path) if path.is_relative_to(Path.cwd()) else str(path)
