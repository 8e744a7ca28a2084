"""Nodes of the ingestion stage."""

from dataclasses import replace

from hetero_experts.data.graphs.graph import Graph
from hetero_experts.data.readers import Location
from hetero_experts.data.tasks.dataset import Task
from hetero_experts.data.tasks.pairs import Pairs
from hetero_experts.data.tasks.targets import Targets
from hetero_experts.progress import console
from hetero_experts.workflow.overview.display import Overview
from hetero_experts.workflow.problems import AnySplit, problem_of, summarise


def read_dataset(files: Location) -> tuple[Graph, Task]:
    """Read a graph and, apart from it, its task."""
    dataset = files.read()
    return dataset.whole, dataset.task


def summarise_data(graph: Graph, task: Task, split: AnySplit) -> Overview:
    """Show sizes, degrees, class balance and giveaways. The notes were shown as it was read."""
    found = summarise(graph, task, split)
    console.print(repr(replace(found, notes=())))
    return found


def withhold_test_labels(
    graph: Graph, task: Task, split: AnySplit
) -> tuple[Graph, Targets | Pairs, Targets | Pairs]:
    """Return all that training ever receives. A link task's held-out edges leave the graph here."""
    return problem_of(graph, task, split).withhold()
