"""Tells MLflow what a run did."""

from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager
from typing import Any

from kedro.framework.context import KedroContext
from kedro.io import CatalogProtocol
from kedro.pipeline import Pipeline

from hetero_experts.orchestration.planning import versioned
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
    for name, dataset in made(catalog, selected, "curves"):
        run.note_curves(dataset.load().history, prefix=f"{name}.")
    for name, dataset in made(catalog, selected, "scores"):
        run.note_metrics(dataset.load().metrics, prefix=name.removesuffix("scores"))
    run.attach(dataset.path for _, dataset in made(catalog, selected, "file"))


def log_models(run: Run, catalog: CatalogProtocol, selected: Pipeline) -> dict[str, str]:
    """Log each new model together with the graph, and return its URI."""
    return {
        name: run.log_model(
            name.removesuffix(".model"), dataset.load(), catalog.load("target.graph")
        )
        for name, dataset in made(catalog, selected, "model")
    }


def log_study(context: KedroContext, catalog: CatalogProtocol, pipeline: Pipeline) -> Run:
    """Attach a study's files to its parent run, and return that."""
    run = Tracker(context.project_path).run(catalog.load("study.outcome").mlflow_run)
    run.attach(dataset.path for _, dataset in made(catalog, pipeline, "file"))
    return run


def made(catalog: CatalogProtocol, selected: Pipeline, track: str) -> Iterator[tuple[str, Any]]:
    """The outputs that a run got to make, of those with this ``metadata.track`` in the catalog.

    That says what becomes of one: ``curves``, ``scores``, ``file`` or ``model``.
    """
    for name, dataset in sorted(versioned(catalog).items(), reverse=True):
        wanted = dataset.metadata.get("track") == track and name in selected.all_outputs()
        if wanted and dataset.exists():
            yield name, dataset
