"""Nodes of the ingestion stage."""

from hetero_experts.config import SplitSettings
from hetero_experts.data.graph import Graph
from hetero_experts.data.readers import Location
from hetero_experts.data.targets import Targets, encode_training
from hetero_experts.data.tasks import NodeTask, Split
from hetero_experts.errors import InputError


def read_dataset(files: Location) -> tuple[Graph, NodeTask]:
    """Read a graph and, apart from it, its labels."""
    dataset = files.read()
    return dataset.graph, dataset.task


def split_labels(task: NodeTask, settings: SplitSettings) -> Split:
    """Divide the labels into training, validation and test."""
    split = task.split(settings)
    if split.test.empty:
        raise InputError(
            f"{len(task.labels)} labels leave none to test on. Label more nodes of each class, "
            "or raise split.test."
        )
    return split


def withhold_test_labels(graph: Graph, task: NodeTask, split: Split) -> tuple[Targets, Targets]:
    """Encode the training and validation labels, which are all that training ever receives."""
    return encode_training(graph, task.node_type, split.train, split.validation)
