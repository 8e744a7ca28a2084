"""Reads ogbn-mag (Hu et al., NeurIPS 2020) from the raw files that OGB and PyG unpack.

The files are gzipped comma-separated text, and ids count from 0 within each type. A paper's year
decides its part of the split, so it is not an attribute. Pickles beside the files are not opened.
"""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from hetero_experts.data.graphs.graph import Graph, Relation
from hetero_experts.data.graphs.matrices import adjacency
from hetero_experts.data.readers.archives import Folder, find_root, holds, member, opened
from hetero_experts.data.readers.compression import decompressed
from hetero_experts.data.readers.faults import reading
from hetero_experts.data.readers.limits import check_cells
from hetero_experts.data.readers.splits import checked_split
from hetero_experts.data.tasks.dataset import Dataset
from hetero_experts.data.tasks.nodes import NodeTask, TaskKind
from hetero_experts.errors import InputError, lookup

COUNTS = "raw/num-node-dict.csv.gz"
_TARGET = "paper"
_LABELS = f"raw/node-label/{_TARGET}/node-label.csv.gz"
_ATTRIBUTES = f"raw/node-feat/{_TARGET}/node-feat.csv.gz"
_PARTS = {"train": "train", "validation": "valid", "test": "test"}


def recognises(path: Path) -> bool:
    """Whether this is a folder or zip with OGB's node counts."""
    return holds(path, COUNTS)


def files(path: Path) -> list[Path]:
    """List the zip, or those files of the folder that are read."""
    if (root := find_root(path, COUNTS)) is None:
        return [path]
    with reading(path):
        names = [*_edge_files(root).values(), *_split_files(root).values()]
    wanted = [root / name for name in (COUNTS, _LABELS, _ATTRIBUTES, *names)]
    return [file for file in wanted if file.is_file()]


def task_kind(path: Path) -> TaskKind:
    """Every paper has exactly one venue."""
    return "single-label"


def read(path: Path) -> Dataset:
    """Read the graph, the venues and the split by time."""
    with opened(path) as top:
        if (root := find_root(top, COUNTS)) is None:
            raise InputError(f"{COUNTS} is missing.")
        counts = _read_counts(root)
        papers = counts[_TARGET]
        labels = pd.Series(_read_numbers(root, _LABELS, np.int64, papers, 1)[:, 0])
        split = checked_split(
            _split_files(root), lambda name: _read_numbers(root, name, np.int64, width=1), papers
        )
        edges = {
            relation: _read_edges(root, name, relation, counts)
            for relation, name in _edge_files(root).items()
        }
        attributes = sparse.csr_array(_read_numbers(root, _ATTRIBUTES, np.float32, papers))

    ids = {name: pd.Index(np.arange(count)) for name, count in counts.items()}
    task = NodeTask(_TARGET, labels.set_axis(ids[_TARGET]), {"official": split})
    return Dataset(Graph(ids, edges, {_TARGET: attributes}), task)


def _edge_files(root: Folder) -> dict[Relation, str]:
    """The relations are taken from the folders' names, as PyG deletes the list of them."""
    folder = root / "raw/relations"
    names = sorted(child.name for child in folder.iterdir()) if folder.is_dir() else []
    found = {
        Relation(*name.split("___")): f"raw/relations/{name}/edge.csv.gz"
        for name in names
        if name.count("___") == 2 and (folder / name).is_dir()
    }
    if not found:
        raise InputError("raw/relations has no folder named <source>___<relation>___<target>.")
    return found


def _split_files(root: Folder) -> dict[str, str]:
    folder = "raw/split" if (root / "raw/split").is_dir() else "split"  # PyG moves it into raw
    return {part: f"{folder}/time/{_TARGET}/{stem}.csv.gz" for part, stem in _PARTS.items()}


def _read_counts(root: Folder) -> dict[str, int]:
    with member(root, COUNTS) as file:
        table = pd.read_csv(decompressed(file, ".gz"), dtype=np.int64)
        if len(table) != 1 or _TARGET not in table or (table < 1).any(axis=None):
            raise InputError(f"expected one row of counts under the types, {_TARGET} among them.")
        check_cells(table.to_numpy(float).sum())
    return table.iloc[0].to_dict()


def _read_edges(
    root: Folder, name: str, relation: Relation, counts: dict[str, int]
) -> sparse.csr_array:
    sources, targets = _read_numbers(root, name, np.int64, width=2).T
    with reading(name):
        rows, columns = (lookup(counts, end, "node type") for end in relation[::2])
        return adjacency(sources, targets, (rows, columns))


def _read_numbers(
    root: Folder, name: str, dtype: Any, length: int | None = None, width: int | None = None
) -> np.ndarray:
    with member(root, name) as file:
        values = pd.read_csv(decompressed(file, ".gz"), header=None, dtype=dtype).to_numpy()
        if length not in (None, len(values)):
            raise InputError(f"{len(values):,} rows for {length:,} nodes.")
        if width not in (None, values.shape[1]):
            raise InputError(f"expected rows of length {width}, not {values.shape[1]}.")
        if not np.isfinite(values).all():
            raise InputError("a value is blank or not a finite number.")
    return values
