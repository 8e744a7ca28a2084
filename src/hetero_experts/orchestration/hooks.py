"""Hooks that record provenance, keep checkpoints and show progress."""

import time
from typing import TYPE_CHECKING, Any

from kedro.framework.hooks import hook_impl
from kedro.io import CatalogProtocol
from kedro.pipeline import Node

from hetero_experts.orchestration.config_loader import GRAPHS
from hetero_experts.orchestration.planning import versioned
from hetero_experts.orchestration.provenance import Provenance, input_records, settings_read
from hetero_experts.orchestration.staleness import refuse_stale_mix
from hetero_experts.pipelines import stage_of
from hetero_experts.progress import console

if TYPE_CHECKING:
    from hetero_experts.learning.training.checkpoints import Checkpoints


class ProvenanceHooks:
    """Checks that a node's inputs belong together, and tells its outputs what made them."""

    @hook_impl
    def before_node_run(self, node: Node, catalog: CatalogProtocol) -> dict[str, Any] | None:
        records = input_records(catalog, node)
        refuse_stale_mix(catalog, records, [node])
        made_from = Provenance.of_output(
            records, settings_read(catalog, node), catalog.load("params:preset")
        )
        datasets = versioned(catalog)
        files = [datasets[name].path for name in records.keys() & datasets.keys()]
        for name in datasets.keys() & node.outputs:
            datasets[name].made_from, datasets[name].inputs = made_from, files
        if "parameters" not in node.inputs:
            return None
        # A report states the settings behind what it shows, which an earlier run may have made.
        inputs = {name: catalog.load(f"params:{name}") for name in GRAPHS}
        return {"parameters": inputs | {"preset": made_from.preset} | made_from.settings}


class CheckpointHooks:
    """Lets a node that trains go on where the same node, on the same inputs, was interrupted."""

    def __init__(self) -> None:
        self._unsaved: dict[str, Checkpoints] = {}

    @hook_impl
    def before_node_run(self, node: Node, catalog: CatalogProtocol) -> None:
        from hetero_experts.learning.training.checkpoints import Checkpoints  # it imports torch

        if stage_of(node) in ("choe_pretraining", "training"):
            inputs = [record.fingerprint for record in input_records(catalog, node).values()]
            identity = node.name, inputs, settings_read(catalog, node)
            self._unsaved[node.name] = Checkpoints(catalog.load("checkpoints"), *identity)
            self._unsaved[node.name].open()

    @hook_impl
    def after_node_run(self, node: Node) -> None:
        if checkpoints := self._unsaved.get(node.name):
            checkpoints.close()

    on_node_error = after_node_run

    @hook_impl
    def after_dataset_saved(self, node: Node) -> None:
        if checkpoints := self._unsaved.pop(node.name, None):
            checkpoints.discard()


class ProgressHooks:
    """Prints one line for each finished node."""

    def __init__(self) -> None:
        self._started: dict[str, float] = {}

    @hook_impl
    def before_node_run(self, node: Node) -> None:
        self._started[node.name] = time.perf_counter()

    @hook_impl
    def after_node_run(self, node: Node) -> None:
        seconds = time.perf_counter() - self._started.pop(node.name)
        console.print(f"{stage_of(node):<17} {node.name:<29} {seconds:6.1f} s")
