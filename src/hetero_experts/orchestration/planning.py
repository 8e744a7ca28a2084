"""Decides, before anything runs, which stored version of each dataset a run reads."""

from collections.abc import Iterable, Mapping, Set
from typing import Any

from kedro.framework.project import pipelines
from kedro.io import CatalogProtocol
from kedro.pipeline import Node, Pipeline

from hetero_experts.errors import InputError, lookup, unknown_name
from hetero_experts.orchestration.provenance import (
    input_records,
    provenance_of,
    settings_read,
)
from hetero_experts.progress import notify


def versioned(catalog: CatalogProtocol) -> dict[str, Any]:
    """The catalog's versioned datasets."""
    datasets = {name: catalog.get(name) for name in catalog}
    return {name: dataset for name, dataset in datasets.items() if hasattr(dataset, "made_from")}


def pin_stored(catalog: CatalogProtocol, asked: Mapping[str, str], own: str) -> None:
    """Fix the version of every dataset, so that a run beside this one cannot change its inputs.

    A version that was ``asked`` for brings along the versions that it was made from. The rest is
    the latest at this moment or, if there is none, the run's ``own``.
    """
    datasets = versioned(catalog)
    stored = {name: dataset.list_versions(full_path=False) for name, dataset in datasets.items()}
    for name, dataset in datasets.items():
        dataset.pin(next(iter(stored[name]), own))
    for name, version in asked.items():
        if version not in lookup(stored, name, "versioned dataset"):
            raise unknown_name(f"version of {name}", version, stored[name] or ["none is stored"])
        datasets[name].pin(version)
        ancestors = datasets[name].provenance().ancestors
        implied = {name: version} | {each: origin.version for each, origin in ancestors.items()}
        for node in pipelines["__default__"].nodes:  # a node's outputs belong together
            for known in implied.keys() & node.outputs:
                for output in set(node.outputs) - asked.keys():
                    if implied[known] in stored.get(output, ()):
                        datasets[output].pin(implied[known])


def pin_own(catalog: CatalogProtocol, names: Iterable[str], own: str) -> None:
    """Have these datasets read only what this run itself saves."""
    datasets = versioned(catalog)
    for name in datasets.keys() & names:
        datasets[name].pin(own)


def left_out_of_report(catalog: CatalogProtocol, selected: Pipeline) -> set[str]:
    """The findings of the methods that this run does not evaluate, if it evaluates any."""
    optional = {name for name, dataset in versioned(catalog).items() if dataset.optional}
    evaluated = optional & selected.all_outputs()
    return optional - evaluated if evaluated else set()


def without_untrained(catalog: CatalogProtocol, selected: Pipeline, asked: Set[str]) -> Pipeline:
    """Predict only with the methods that have a model, and refuse if none has."""
    models = {name for node in selected.nodes for name in node.inputs if name.endswith(".model")}
    absent = {name for name in models - selected.all_outputs() if not catalog.exists(name)}
    if models and absent == models:
        raise InputError(
            "No model is stored for this dataset. Train one first, or name the tables that one "
            "was trained on, with --params trained_on=path/to/graph.yml."
        )
    absent |= _superseded(catalog, models - selected.all_outputs() - absent - asked)
    return selected - selected.from_inputs(*absent) if absent else selected


def _superseded(catalog: CatalogProtocol, models: set[str]) -> set[str]:
    """The models that share no class with a newer one: the task has changed since."""
    versions = {name: versioned(catalog)[name].resolve_load_version() for name in models}
    newest = max(models, key=versions.__getitem__, default="")

    def classes(name: str) -> set[Any]:
        return set(getattr(catalog.load(name), "classes", ()))

    older = (name for name in models if versions[name] < versions[newest])
    found = {name for name in older if classes(name).isdisjoint(classes(newest))}
    for name in found:
        notify(f"Skipping {name}, which learned another task than the newer {newest}.")
    return found


def outdated_nodes(catalog: CatalogProtocol, selected: Pipeline) -> Pipeline:
    """The nodes whose latest outputs are missing, or came from other inputs or settings."""

    def is_current(node: Node) -> bool:
        inputs = {name: record.fingerprint for name, record in input_records(catalog, node).items()}
        settings = settings_read(catalog, node).items()
        outputs = [provenance_of(catalog, name) for name in node.outputs]
        return all(o and o.inputs == inputs and settings <= o.settings.items() for o in outputs)

    outdated = [node.name for node in selected.nodes if not is_current(node)]
    return selected.from_nodes(*outdated) if outdated else Pipeline([])
