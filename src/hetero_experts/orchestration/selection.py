"""Which nodes a run consists of."""

from collections.abc import Iterable, Mapping
from typing import Any

from kedro.io import CatalogProtocol
from kedro.pipeline import Pipeline

from hetero_experts.errors import InputError, lookup, unknown_name
from hetero_experts.pipelines import stage_of
from hetero_experts.progress import notify


def select_nodes(
    registry: Mapping[str, Pipeline], names: Iterable[str], filters: Mapping[str, Any]
) -> Pipeline:
    """Combine and filter pipelines as Kedro does, listing the valid names for an unknown one."""
    whole = sum((lookup(registry, name, "pipeline") for name in names), Pipeline([]))
    if tags_baseline(filters):
        whole += registry["baseline"].only_nodes_with_tags(*{stage_of(n) for n in whole.nodes})
    nodes = {node.name for node in whole.nodes}
    datasets = {name for name in whole.datasets() if not name.startswith("params:")}
    valid = {
        "tags": ("tag", {tag for node in registry["__default__"].nodes for tag in node.tags}),
        "namespaces": ("namespace", {node.namespace for node in whole.nodes if node.namespace}),
        **dict.fromkeys(["node_names", "from_nodes", "to_nodes"], ("node", nodes)),
        **dict.fromkeys(["from_inputs", "to_outputs"], ("dataset", datasets)),
    }
    for option, (what, known) in valid.items():
        for name in filters.get(option) or ():
            if name not in known and name not in whole.datasets():
                raise unknown_name(what, name, sorted(known))
    options = {
        option.replace("namespaces", "node_namespaces"): filters.get(option) for option in valid
    }
    try:
        return whole.filter(**options)
    except ValueError as error:
        raise InputError("No node matches all of the given pipelines and filters.") from error


def tags_baseline(filters: Mapping[str, Any]) -> bool:
    """Whether the stages are to include the baseline's nodes, which they are registered without."""
    return "baseline" in (filters.get("tags") or ())


def without_inapplicable(catalog: CatalogProtocol, selected: Pipeline) -> Pipeline:
    """Skip the few-shot methods on a task that they cannot take on, or else refuse the run."""
    from hetero_experts.data.tasks.shots import few_shot_obstacle

    only_choe = selected - selected.only_nodes_with_tags("hope")
    training = (node for node in only_choe.nodes if node.namespace != "prediction")
    if not any(name.startswith("target.") for n in training for name in n.inputs + n.outputs):
        return selected
    if "target.files" in selected.inputs():
        files = catalog.load("target.files")
        kind, by_time = files.task_kind(), files.splits_by_time()
    elif catalog.exists("target.task"):
        task = catalog.load("target.task")
        kind, by_time = task.kind, task.past is not None
    else:
        return selected
    if kind == "unlabelled":
        raise InputError("The dataset has no labels. It can only serve as a `source`.")
    reason = few_shot_obstacle(kind, by_time and catalog.load("params:split.name") != "random")
    return without_choe(selected, reason) if reason else selected


def without_choe(selected: Pipeline, reason: str) -> Pipeline:
    """Keep only what HOPE needs and say why, or refuse if HOPE was not asked for."""
    for_hope = selected.only_nodes_with_tags("hope")
    if all("choe" in node.tags for node in for_hope.nodes):
        raise InputError(f"{reason} --pipelines hope has no such need.")
    notify(f"Skipping CHoE. {reason}")
    return for_hope
