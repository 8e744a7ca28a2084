"""The format for node classification: the graph with ``label.dat`` and ``label.dat.test``."""

from pathlib import Path

import numpy as np
import pandas as pd

from hetero_experts.data.readers.archives import Folder, holds, member
from hetero_experts.data.readers.dat.edges import read_edges, without_reverses
from hetero_experts.data.readers.dat.folders import NODES, data_folder, list_files, read_rows
from hetero_experts.data.readers.dat.graphs import as_graph
from hetero_experts.data.readers.dat.info import read_info
from hetero_experts.data.readers.dat.nodes import read_nodes, refuse_repeats
from hetero_experts.data.readers.faults import reading
from hetero_experts.data.tasks.dataset import Dataset
from hetero_experts.data.tasks.nodes import NodeTask, TaskKind
from hetero_experts.errors import InputError


def recognises(path: Path) -> bool:
    """Whether this is a zip, or a folder with the node file."""
    return (path.is_file() and path.suffix.lower() == ".zip") or holds(path, NODES)


def files(path: Path) -> list[Path]:
    """List the zip, or those files of the folder that are read."""
    return list_files(path, ["label.dat", "label.dat.test", "label.dat.test_full"])


def task_kind(path: Path) -> TaskKind:
    """Tell from the label files whether a node can have several classes."""
    with data_folder(path) as folder:
        return NodeTask("", _labels(_read_label_rows(folder))).kind


def read(path: Path) -> Dataset:
    """Read the graph, the labels and the official split."""
    notes: list[str] = []
    with data_folder(path) as folder:
        label_rows = _read_label_rows(folder)
        info = read_info(folder)
        nodes = read_nodes(folder, info)
        with reading("label.dat"):
            target, _ = nodes.rows(label_rows.index)
        edges = without_reverses(read_edges(folder, nodes, info), notes)

    parts = label_rows.groupby("part").groups
    splits = (
        {"official": {part: parts[part] for part in ("train", "test")}} if "test" in parts else {}
    )
    task = NodeTask(target, _labels(label_rows), splits)
    return Dataset(as_graph(nodes, edges, info, notes), task)


def _read_label_rows(folder: Folder) -> pd.DataFrame:
    """Return each labelled node's ``classes`` and ``part``, by id."""
    # Where both test files exist, only the full one holds the true labels.
    tests = [n for n in ("label.dat.test_full", "label.dat.test") if (folder / n).is_file()]
    tables = []
    for part, name in zip(("train", "test"), ["label.dat", *tests], strict=False):
        with member(folder, name) as file:
            rows = read_rows(file, {"id": np.int64, "name": str, "type": np.int64, "class": str})
            if (rows["class"] == "").any():
                raise InputError("a node has no class. Use a release with open test labels.")
            classes = [sorted(set(map(int, cell.split(",")))) for cell in rows["class"]]
        tables.append(pd.DataFrame({"classes": classes, "part": part}, rows["id"].to_numpy()))
    table = pd.concat(tables).sort_index()
    refuse_repeats(table.index, "the label files")
    return table


def _labels(rows: pd.DataFrame) -> pd.Series:
    classes = rows["classes"].rename(None)
    return classes if (classes.map(len) > 1).any() else classes.map(min)
