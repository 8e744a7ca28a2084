"""Wiring of the ingestion stage."""

from kedro.pipeline import Node, Pipeline

from hetero_experts.pipelines import FEW_SHOT, METHODS, of_method
from hetero_experts.pipelines.ingestion import nodes
from hetero_experts.workflow.problems import split_task


def create_pipeline() -> Pipeline:
    """Read each role's graph with the same node, and split the target's labels."""
    read = Pipeline([Node(nodes.read_dataset, "files", ["graph", "task"], name="read_dataset")])
    split = Node(split_task, ["graph", "task", "params:split"], "split", name="split_labels")
    summary = Node(
        nodes.summarise_data, ["graph", "task", "split"], "overview", name="summarise_data"
    )
    withhold = Node(
        nodes.withhold_test_labels,
        ["target.graph", "target.task", "target.split"],
        ["hope.graph", "hope.training_labels", "hope.validation_labels"],
        name="withhold_test_labels",
    )
    return Pipeline(
        [
            Pipeline(read, namespace="source", tags=FEW_SHOT),
            Pipeline([read, split, summary], namespace="target", parameters="split", tags=METHODS),
            of_method("hope", withhold),
        ]
    )
