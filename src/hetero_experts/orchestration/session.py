"""A Kedro session that plans its run, and tracks it however it ends.

This is a session rather than a hook because Kedro's hooks can neither change a run's nodes nor
see an interruption.
"""

import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from filelock import FileLock
from kedro.config import AbstractConfigLoader
from kedro.framework.context import KedroContext
from kedro.framework.project import pipelines
from kedro.framework.session import KedroSession
from kedro.io import CatalogProtocol
from kedro.pipeline import Pipeline
from kedro.runner import AbstractRunner

from hetero_experts.config import flatten
from hetero_experts.errors import InputError, UnsuitedError
from hetero_experts.orchestration import planning, staleness
from hetero_experts.orchestration.config_loader import TRAINED_ON
from hetero_experts.orchestration.folders import project_folder
from hetero_experts.orchestration.provenance import Provenance, settings_read
from hetero_experts.orchestration.selection import (
    select_nodes,
    tags_baseline,
    without_choe,
    without_inapplicable,
)
from hetero_experts.pipelines import METHODS
from hetero_experts.progress import console


class Session(KedroSession):
    """Skips what does not apply, pins versions, refuses stale inputs and records the run."""

    @classmethod
    def create(  # type: ignore[override]
        cls, project_path: Path | str | None = None, **options: Any
    ) -> KedroSession:
        """Take a version that no other run has. Kedro's is only the time, in milliseconds."""
        folder = Path(project_path or project_folder())
        with FileLock(folder / "data" / ".lock"):
            session = super().create(folder, **options)
            time.sleep(0.002)
        return session

    _config: AbstractConfigLoader | None = None

    def _get_config_loader(self) -> AbstractConfigLoader:
        """Planning and running read the configuration once, and so the same."""
        self._config = super()._get_config_loader() if self._config is None else self._config
        return self._config

    def run(  # type: ignore[override]
        self,
        pipeline_names: list[str] | None = None,
        *,
        runner: AbstractRunner | None = None,
        load_versions: dict[str, str] | None = None,
        only_missing_outputs: bool = False,
        **filters: Any,
    ) -> dict[str, Any]:
        """Run as :meth:`KedroSession.run` does."""
        context = self.load_context()
        catalog = context.catalog
        requested = select_nodes(pipelines, pipeline_names or ["__default__"], filters)

        if "study" in (pipeline_names or ()):
            if pipeline_names != ["study"] or load_versions or any(filters.values()):
                raise InputError(
                    "A study runs whole and alone. It skips what is finished by itself."
                )
            return self._run_study(context, catalog, requested)
        if unused := context.config_loader.runtime_params.keys() & {"study", "cluster"}:
            raise InputError(f"`{min(unused)}` applies only with --pipelines study.")
        if TRAINED_ON in context.params and pipeline_names != ["prediction"]:
            raise InputError(f"`{TRAINED_ON}` applies only with --pipelines prediction.")

        from hetero_experts.orchestration import outcome, records  # MLflow is slow to import

        with records.tracked(context, pipeline_names, self.store) as run:
            asked = load_versions or {}
            selected = self._plan(catalog, requested, asked, only_missing_outputs)
            if not selected.nodes:
                console.print("Every output is stored and up to date.")
                return {}
            run.note_params(_settings_of_run(context, catalog, selected, bool(asked)))
            run.flush()
            if len(selected.nodes) < len(requested.nodes) or tags_baseline(filters):
                pipeline_names = [*METHODS, "prediction"]
                filters = {"node_names": [node.name for node in selected.nodes]}
            try:
                result = self._run_pinned(catalog, pipeline_names, runner=runner, **filters)
            except UnsuitedError as reason:
                selected = without_choe(selected, str(reason))
                rest = [n.name for n in selected.nodes if not all(map(catalog.exists, n.outputs))]
                result = (
                    self._run_pinned(catalog, pipeline_names, runner=runner, node_names=rest)
                    if rest
                    else {}
                )
            finally:
                records.log_datasets(run, catalog, selected)
            models = records.log_models(run, catalog, selected)
        outcome.print_scores(catalog, selected)
        outcome.print_places(run, catalog, selected, models)
        return result

    def _run_study(
        self, context: KedroContext, catalog: CatalogProtocol, pipeline: Pipeline
    ) -> dict[str, Any]:
        """A study keeps its own MLflow run, which outlives the session if it is resumed."""
        from hetero_experts.orchestration import outcome, records

        catalog.load("study.file")
        planning.pin_own(catalog, planning.versioned(catalog), self.session_id)
        result = self._run_pinned(catalog, ["study"])
        outcome.print_study(records.log_study(context, catalog, pipeline), catalog, pipeline)
        return result

    def _run_pinned(
        self, catalog: CatalogProtocol, names: list[str] | None, **options: Any
    ) -> dict[str, Any]:
        """Hand over to Kedro, which makes its own catalog, at this one's versions."""
        pins = {
            name: each.resolve_load_version() for name, each in planning.versioned(catalog).items()
        }
        return super().run(pipeline_names=names, load_versions=pins, **options)

    def _plan(
        self,
        catalog: CatalogProtocol,
        requested: Pipeline,
        asked: Mapping[str, str],
        only_missing: bool,
    ) -> Pipeline:
        """Return the nodes to run, and leave the catalog at the versions that they read."""
        planning.pin_stored(catalog, asked, self.session_id)
        selected = without_inapplicable(catalog, requested)
        selected = planning.without_untrained(catalog, selected, asked.keys())
        if remade := selected.all_outputs() & asked.keys():
            selected -= selected.to_outputs(*remade)  # what is asked for is not made again
        for name in sorted(selected.inputs()):
            if name.endswith(".files"):
                catalog.load(name)  # an unknown name should not wait for its turn
        left_out = planning.left_out_of_report(catalog, selected)
        planning.pin_own(catalog, left_out - asked.keys(), self.session_id)
        if only_missing:
            selected = planning.outdated_nodes(catalog, selected)
        planning.pin_own(catalog, selected.all_outputs(), self.session_id)
        return selected


def _settings_of_run(
    context: KedroContext, catalog: CatalogProtocol, selected: Pipeline, pinned: bool
) -> dict[str, Any]:
    """Check the stored inputs, and return the settings that bear on this run's outputs.

    A run that only evaluates, or that asks for old versions, takes the stored artifacts' word
    for any setting that the user has not given.
    """
    from hetero_experts.workflow.presets import PRESETS

    records = staleness.stored_inputs(catalog, selected)
    staleness.refuse_stale_mix(catalog, records, selected.nodes)
    parameters = context.config_loader["parameters"]
    current = flatten(parameters)
    read = {k: v for node in selected.nodes for k, v in settings_read(catalog, node).items()}
    given = {key for layer in parameters["given"].values() for key in flatten(layer)}
    if "preset" in given:
        given.update(*map(flatten, PRESETS.values()))
    kept = current.keys() - given - read.keys() if pinned or not read else set()
    kept |= {"device", "precision"}  # what one machine stored, another can go on from
    staleness.refuse_other_settings(catalog, records, current, kept, selected.nodes)

    whole = Provenance.of_output(records, read, current["preset"])
    for_choe = any("hope" not in node.tags for node in selected.nodes)
    source = {"source": current["source"]} if for_choe else {}
    return {"dataset": current["dataset"], **source, "preset": whole.preset} | whole.settings
