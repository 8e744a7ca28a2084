"""Reads the four graphs of HeCo (Wang et al., KDD 2021) in their owners' layout.

``xy.txt`` holds pairs of ids that count from 0 within the types whose initials are x and y.
"""

import zipfile
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from hetero_experts.data.graphs.graph import Graph, Relation
from hetero_experts.data.graphs.matrices import adjacency
from hetero_experts.data.readers.faults import reading
from hetero_experts.data.readers.limits import check_archive, check_cells
from hetero_experts.data.readers.splits import checked_split
from hetero_experts.data.tasks.dataset import Dataset
from hetero_experts.data.tasks.nodes import NodeTask, TaskKind
from hetero_experts.errors import InputError


class _Schema(NamedTuple):
    """A graph in which every relation starts at one type, the hub."""

    target: str
    hub: str
    others: tuple[str, ...]

    def edge_files(self, folder: Path) -> dict[Relation, Path]:
        return {
            Relation(self.hub, f"{self.hub}_{other}", other): folder
            / f"{self.hub[0]}{other[0]}.txt"
            for other in self.others
        }

    def attribute_file(self, folder: Path) -> Path:
        return folder / f"{self.target[0]}_feat.npz"


_SCHEMAS = (
    _Schema("paper", "paper", ("author", "subject")),
    _Schema("author", "paper", ("author", "conference", "term")),
    _Schema("paper", "paper", ("author", "reference")),
    _Schema("movie", "movie", ("actor", "director", "writer")),
)
_PARTS = {"train": "train", "validation": "val", "test": "test"}


def recognises(path: Path) -> bool:
    """Whether this is a folder with HeCo's label file."""
    return (path / "labels.npy").is_file()


def files(path: Path) -> list[Path]:
    """List the label, edge, attribute and split files that are present."""
    schema = _schema(path)
    splits = [file for parts in _split_files(path).values() for file in parts.values()]
    wanted = [path / "labels.npy", *schema.edge_files(path).values(), schema.attribute_file(path)]
    return [file for file in wanted + splits if file.is_file()]


def task_kind(path: Path) -> TaskKind:
    """Every target node has exactly one class."""
    return "single-label"


def read(path: Path) -> Dataset:
    """Read the graph, the labels and the owners' splits."""
    schema = _schema(path)
    labels = pd.Series(_load_numbers(path / "labels.npy"))
    edge_files = schema.edge_files(path)
    pairs = {relation: _load_numbers(file) for relation, file in edge_files.items()}
    counts = _count_nodes(pairs) | {schema.target: len(labels)}

    edges = {}
    for relation, ends in pairs.items():
        with reading(edge_files[relation]):
            shape = counts[relation.source], counts[relation.target]
            edges[relation] = adjacency(ends[:, 0], ends[:, 1], shape)
    attributes = {}
    if (file := schema.attribute_file(path)).is_file():
        attributes[schema.target] = _load_attributes(file, len(labels))

    ids = {name: pd.Index(np.arange(count)) for name, count in counts.items()}
    splits = {
        name: checked_split(parts, _load_numbers, len(labels))
        for name, parts in _split_files(path).items()
    }
    task = NodeTask(schema.target, labels.set_axis(ids[schema.target]), splits)
    return Dataset(Graph(ids, edges, attributes), task)


def _schema(folder: Path) -> _Schema:
    choices = [list(schema.edge_files(folder).values()) for schema in _SCHEMAS]
    for schema, edge_files in zip(_SCHEMAS, choices, strict=True):
        if all(file.is_file() for file in edge_files):
            return schema
    names = "; ".join(", ".join(file.name for file in edge_files) for edge_files in choices)
    raise InputError(f"{folder} needs one of HeCo's sets of edge files: {names}.")


def _split_files(folder: Path) -> dict[str, dict[str, Path]]:
    return {
        f"heco_{size}": {part: folder / f"{stem}_{size}.npy" for part, stem in _PARTS.items()}
        for size in (20, 40, 60)
        if (folder / f"train_{size}.npy").is_file()
    }


def _count_nodes(pairs: dict[Relation, np.ndarray]) -> dict[str, int]:
    """A type has nodes up to its highest id, but no more than there are edges to name them."""
    highest: dict[str, int] = {}
    mentions: Counter[str] = Counter()
    for relation, ends in pairs.items():
        for name, ids in zip((relation.source, relation.target), ends.T, strict=True):
            highest[name] = max(highest.get(name, 0), int(ids.max()))
            mentions[name] += len(ids)
    return {name: min(highest[name] + 1, mentions[name]) for name in highest}


def _load_numbers(file: Path) -> np.ndarray:
    """Load pairs from text or a vector from ``.npy``. All are whole numbers from 0 up."""
    with reading(file):
        if file.suffix == ".txt":
            values = pd.read_csv(file, sep=r"\s+", header=None, dtype=np.int64).to_numpy()
            expected, fits = "two ids a line", values.shape[1] == 2
        else:
            with file.open("rb") as stream:
                values = np.lib.format.read_array(stream, allow_pickle=False)
            expected, fits = "a vector of numbers", values.ndim == 1 and values.dtype.kind in "iuf"
        if not (fits and len(values)):
            raise InputError(f"expected {expected}.")
        if len(wrong := values[(values < 0) | (values % 1 != 0)]):
            raise InputError(f"expected whole numbers from 0 up, not {wrong[0]}.")
    return values.astype(np.int64)


def _load_attributes(file: Path, count: int) -> sparse.csr_array:
    with reading(file):
        with zipfile.ZipFile(file) as archive:
            check_archive(archive, file.stat().st_size)
        stored = sparse.load_npz(file)
        if stored.shape[0] != count:
            raise InputError(f"{stored.shape[0]:,} rows of attributes for {count:,} labels.")
        check_cells(stored.shape[1])
        matrix = sparse.csr_array(stored, dtype=np.float32)
        matrix.check_format()
    return matrix
