"""Decides, before anything runs, which stored version of each dataset a run reads."""

from collections.abc import Collection, Iterable, Mapping
from typing import Any

from kedro.framework.project import pipelines
from kedro.io import CatalogProtocol
from kedro.pipeline import Node, Pipeline

from hetero_experts.errors import InputError, lookup, unknown_name
from hetero_experts.orchestration.provenance import (
    Provenance,
    input_records,
    outdated_ancestor,
    provenance_of,
    settings_read,
)
from hetero_experts.pipelines import METHODS, STAGES


def stage_of(node: Node) -> str:
    """The stage that a node belongs to."""
    return next((stage for stage in STAGES if stage in node.tags), node.namespace or "")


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
        for ancestor, origin in datasets[name].provenance().ancestors.items():
            if ancestor not in asked and origin.version in stored.get(ancestor, ()):
                datasets[ancestor].pin(origin.version)


def pin_own(catalog: CatalogProtocol, names: Iterable[str], own: str) -> None:
    """Have these datasets read only what this run itself saves."""
    datasets = versioned(catalog)
    for name in datasets.keys() & names:
        datasets[name].pin(own)


def left_out_of_report(catalog: CatalogProtocol, selected: Pipeline) -> set[str]:
    """The findings of a method that this run does not evaluate, if it evaluates the other."""
    optional = {name for name, dataset in versioned(catalog).items() if dataset.optional}
    evaluated = optional & selected.all_outputs()
    return optional - evaluated if evaluated else set()


def stored_inputs(catalog: CatalogProtocol, selected: Pipeline) -> dict[str, Provenance]:
    """The records of the stored artifacts that a run starts from. All must exist."""
    datasets = versioned(catalog)
    names = sorted(selected.inputs() & set(datasets))
    records = {name: record for name in names if (record := datasets[name].provenance())}
    missing = [name for name in names if name not in records and not datasets[name].optional]
    optional = [
        name for name in selected.datasets() if name in datasets and datasets[name].optional
    ]
    if optional and not any(name in records or name in selected.all_outputs() for name in optional):
        missing += sorted(optional)
    if missing:
        upstream = pipelines["__default__"].to_outputs(*missing).nodes
        absent = [n for n in upstream if not all(provenance_of(catalog, o) for o in n.outputs)]
        raise InputError(
            f"Nothing is stored yet as {missing[0]} for this dataset and source. "
            f"First run {_command(absent)}{_or_one_method(absent, selected)}."
        )
    return records


def refuse_stale_mix(catalog: CatalogProtocol, records: Mapping[str, Provenance]) -> None:
    """Refuse artifacts that descend from different versions of one dataset."""
    if found := outdated_ancestor(catalog, records):
        name, ancestor = found
        between = pipelines["__default__"].to_outputs(name).from_inputs(ancestor).nodes
        raise InputError(
            f"The stored {name} is stale: it was made from another version of {ancestor}. "
            f"Rerun {_command(between)}."
        )


def settings_in_force(
    records: Mapping[str, Provenance], current: Mapping[str, Any], kept: Collection[str]
) -> dict[str, Any]:
    """The settings behind the stored inputs. One that this run has otherwise is refused.

    Args:
        records: The stored inputs.
        current: This run's settings, flattened.
        kept: Settings for which a stored value may stand instead.
    """
    in_force = {}
    for name, record in records.items():
        for key, value in record.settings.items():
            if key not in kept and current.get(key, value) != value:
                upstream = pipelines["__default__"].to_outputs(name)
                readers = [node.name for node in upstream.nodes if _reads(node, key)]
                raise InputError(
                    f"The stored {name} is stale: it was made with {key}={value}, and this run "
                    f"has {key}={current[key]}. Rerun {_command(upstream.from_nodes(*readers).nodes)} "
                    "with the new settings, or pass the old ones."
                )
            in_force[key] = value
    return in_force


def outdated_nodes(catalog: CatalogProtocol, selected: Pipeline) -> Pipeline:
    """The nodes whose latest outputs are missing, or came from other inputs or settings."""

    def is_current(node: Node) -> bool:
        inputs = {name: record.fingerprint for name, record in input_records(catalog, node).items()}
        settings = settings_read(catalog, node).items()
        outputs = [provenance_of(catalog, name) for name in node.outputs]
        return all(o and o.inputs == inputs and settings <= o.settings.items() for o in outputs)

    outdated = [node.name for node in selected.nodes if not is_current(node)]
    return selected.from_nodes(*outdated) if outdated else Pipeline([])


def _reads(node: Node, setting: str) -> bool:
    return any(f"params:{setting}.".startswith(f"{name}.") for name in node.inputs)


def _methods(nodes: list[Node]) -> list[str]:
    """The methods that need all of these nodes."""
    return [method for method in METHODS if all(method in node.tags for node in nodes)]


def _command(nodes: list[Node]) -> str:
    stages = ",".join(stage for stage in STAGES if any(stage in node.tags for node in nodes))
    methods = _methods(nodes)
    return f"--pipelines {stages}" + (f" --tags {methods[0]}" if len(methods) == 1 else "")


def _or_one_method(absent: list[Node], selected: Pipeline) -> str:
    others = [method for method in METHODS if method not in _methods(absent)]
    if len(others) != 1 or _methods(selected.nodes):
        return ""
    return f", or limit this run with --tags {others[0]}"
