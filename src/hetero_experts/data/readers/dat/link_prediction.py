"""The format for link prediction: the graph with ``link.dat.test``.

HGB's test file lists true edges as ``link.dat`` does. HNE's lists pairs with a 1 or a 0, and
leaves it to ``info.dat`` to name their relation.
"""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse

from hetero_experts.data.graphs.graph import Relation
from hetero_experts.data.graphs.matrices import same
from hetero_experts.data.readers.archives import holds, member
from hetero_experts.data.readers.dat.edges import (
    COLUMNS,
    Numbered,
    read_edges,
    without_reverses,
)
from hetero_experts.data.readers.dat.folders import data_folder, list_files, read_rows
from hetero_experts.data.readers.dat.graphs import as_graph
from hetero_experts.data.readers.dat.info import Info, read_info
from hetero_experts.data.readers.dat.nodes import Nodes, read_nodes
from hetero_experts.data.readers.faults import reading
from hetero_experts.data.tasks.dataset import Dataset
from hetero_experts.data.tasks.links import LinkTask
from hetero_experts.data.tasks.nodes import TaskKind
from hetero_experts.data.tasks.pairs import Pairs
from hetero_experts.errors import InputError, preview

_TEST = "link.dat.test"
_HNE_COLUMNS = {"source": np.int64, "target": np.int64, "true": np.int64}


@dataclass(frozen=True)
class LinkFormat:
    """Reads the link task of a folder or zip.

    Attributes:
        names: Names to use in place of ``info.dat``, for one known data set.
    """

    names: Info | None = None

    def recognises(self, path: Path) -> bool:
        """Whether there is a test file. Nothing in a path calls for one data set's names."""
        return self.names is None and holds(path, _TEST)

    def files(self, path: Path) -> list[Path]:
        """List the zip, or those files of the folder that are read."""
        return list_files(path, [_TEST])

    def task_kind(self, path: Path) -> TaskKind:
        """It is always link prediction."""
        return "link"

    def read(self, path: Path) -> Dataset:
        """Read the graph and the owners' test pairs."""
        notes: list[str] = []
        with data_folder(path) as folder:
            info = self.names or read_info(folder)
            with member(folder, _TEST) as file:
                rows = read_rows(file, COLUMNS, _HNE_COLUMNS)
                number, true = _tested_relation(rows, info), _truth(rows)
            nodes = read_nodes(folder, info)
            edges = without_reverses(read_edges(folder, nodes, info), notes, keep=number)
            with reading(_TEST):
                if number not in edges:
                    raise InputError(f"its relation, number {number}, has no edge in link.dat.")
                relation, _ = edges[number]
                test = _pairs(rows, true, relation, nodes)
        graph = as_graph(nodes, _folded(edges, notes, keep=number), info, notes)
        return Dataset(graph, LinkTask(relation, test))


def _tested_relation(rows: pd.DataFrame, info: Info) -> int:
    if "relation" not in rows:
        if info.tested is None:
            raise InputError(
                "its relation is unknown. Name it in info.dat, by a line "
                "'Targeting: Link Type (<source type>,<target type>,<relation>)' with numbers."
            )
        return info.tested
    numbers = np.unique(rows["relation"])
    if len(numbers) > 1:
        raise InputError(
            f"it tests the relations {preview(numbers)}, and a task predicts one. For each, make "
            "a copy of the folder whose test file has only that number in its third column."
        )
    return int(numbers[0])


def _truth(rows: pd.DataFrame) -> np.ndarray:
    marks = rows["true"].to_numpy() if "true" in rows else np.ones(len(rows))
    if len(wrong := marks[~np.isin(marks, (0, 1))]):
        raise InputError(f"expected 1 or 0 in the last of three columns, not {wrong[0]}.")
    if not marks.any():
        raise InputError("no pair is marked as true.")
    return marks == 1


def _pairs(rows: pd.DataFrame, true: np.ndarray, relation: Relation, nodes: Nodes) -> Pairs:
    with reading(f"as pairs of {relation}"):
        _, sources = nodes.rows(rows["source"], relation.source)
        _, targets = nodes.rows(rows["target"], relation.target)
    return Pairs(sources.astype(np.int64), targets.astype(np.int64), true)


def _folded(edges: Numbered, notes: list[str], keep: int) -> Numbered:
    """Keep one direction of each relation but the tested one that lists all its edges in both."""
    folded = dict(edges)
    for number, (relation, matrix) in edges.items():
        if number != keep and relation.source == relation.target and same(matrix, matrix.T):
            half = sparse.triu(matrix, format="csr")
            folded[number] = relation, half
            if surplus := matrix.nnz - half.nnz:
                notes.append(f"{relation}: left out {surplus:,} edges that reverse the others.")
    return folded
