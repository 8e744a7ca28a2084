"""Refuses stored inputs that are missing or stale, and names the stages to run."""

from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Any

from kedro.framework.project import pipelines
from kedro.io import CatalogProtocol
from kedro.pipeline import Node, Pipeline

from hetero_experts.errors import InputError
from hetero_experts.orchestration.planning import versioned
from hetero_experts.orchestration.provenance import Provenance, outdated_ancestor, provenance_of
from hetero_experts.pipelines import DEFAULT_METHODS, METHODS, STAGES


def stored_inputs(catalog: CatalogProtocol, selected: Pipeline) -> dict[str, Provenance]:
    """The records of the stored artifacts that a run starts from.

    All must exist, except that a report needs the findings of only one method.
    """
    datasets = versioned(catalog)
    names = sorted(selected.inputs() & datasets.keys())
    records = {name: record for name in names if (record := datasets[name].provenance())}
    optional = {name for name, dataset in datasets.items() if dataset.optional}
    excused = optional if optional & (records.keys() | selected.all_outputs()) else set()
    if missing := [name for name in names if name not in records and name not in excused]:
        absent = _upstream(catalog, missing, lambda record: record is None)
        others = [method for method in DEFAULT_METHODS if method not in _methods(absent)]
        narrower = len(others) == 1 and not _methods(selected.nodes)
        raise InputError(
            f"Nothing is stored yet as {missing[0]} for this dataset and source. "
            f"First run {_command(absent, selected.nodes)}"
            + (f", or limit this run with --tags {others[0]}." if narrower else ".")
        )
    return records


def refuse_stale_mix(
    catalog: CatalogProtocol, records: Mapping[str, Provenance], readers: list[Node]
) -> None:
    """Refuse artifacts that descend from different versions of one dataset."""
    if found := outdated_ancestor(catalog, records):
        name, ancestor = found
        stale = _upstream(
            catalog, records, lambda r: not r or bool(outdated_ancestor(catalog, {name: r}))
        ) or _upstream(catalog, [name], lambda _: True)
        raise InputError(
            f"The stored {name} is stale: it was made from another version of {ancestor}. "
            f"Rerun {_command(stale, readers)}."
        )


def refuse_other_settings(
    catalog: CatalogProtocol,
    records: Mapping[str, Provenance],
    current: Mapping[str, Any],
    kept: Collection[str],
    readers: list[Node],
) -> None:
    """Refuse a stored input that was made with other settings than this run has.

    Args:
        catalog: Pinned to the versions that the run reads.
        records: The stored inputs.
        current: This run's settings, flattened.
        kept: Settings for which a stored value may stand instead.
        readers: The run's nodes.
    """

    def changed(record: Provenance) -> list[str]:
        items = record.settings.items()
        return [key for key, value in items if key not in kept and current.get(key, value) != value]

    for name, record in records.items():
        for key in changed(record):
            stale = _upstream(catalog, records, lambda r: not r or bool(changed(r)))
            raise InputError(
                f"The stored {name} is stale: it was made with {key}={record.settings[key]}, and "
                f"this run has {key}={current[key]}. Rerun {_command(stale, readers)} with "
                "the new settings, or pass the old ones."
            )


def _upstream(
    catalog: CatalogProtocol, names: Iterable[str], is_bad: Callable[[Provenance | None], bool]
) -> list[Node]:
    """The nodes that lead to these datasets, and have a bad output."""
    whole = pipelines["__default__"] + pipelines["baseline"]
    nodes = whole.to_outputs(*whole.all_outputs().intersection(names)).nodes
    return [n for n in nodes if any(is_bad(provenance_of(catalog, name)) for name in n.outputs)]


def _methods(nodes: list[Node]) -> list[str]:
    """The methods that need all of these nodes."""
    return [method for method in METHODS if all(method in node.tags for node in nodes)]


def _command(nodes: list[Node], readers: list[Node]) -> str:
    """The options that run ``nodes``: for the method of their ``readers``, if they serve two."""
    stages = ",".join(stage for stage in STAGES if any(stage in node.tags for node in nodes))
    methods = sorted(_methods(nodes), key=lambda method: method not in _methods(readers))
    return f"--pipelines {stages}" + (
        f" --tags {methods[0]}" if 0 < len(methods) < len(METHODS) else ""
    )
