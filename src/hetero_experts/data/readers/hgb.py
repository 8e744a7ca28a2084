"""Reads node classification data of the Heterogeneous Graph Benchmark (Lv et al., KDD 2021).

The files are tab-separated, without header or quoting, and name nodes by global ids.
"""

import json
import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from csv import QUOTE_NONE
from itertools import groupby
from pathlib import Path
from typing import IO, Any

import numpy as np
import pandas as pd
from scipy import sparse

from hetero_experts.data.dataset import Dataset
from hetero_experts.data.graph import Graph, Relation, adjacency
from hetero_experts.data.readers.faults import reading
from hetero_experts.data.readers.vectors import parse_vectors
from hetero_experts.data.tasks import NodeTask, TaskKind
from hetero_experts.errors import InputError

_FILES = ("node.dat", "link.dat", "info.dat", "label.dat", "label.dat.test", "label.dat.test_full")
_BATCH_BYTES = 2**20

Folder = Path | zipfile.Path


def recognises(path: Path) -> bool:
    """Whether this is a zip, or a folder with HGB's node file."""
    return (path.is_file() and path.suffix.lower() == ".zip") or _data_folder(path) is not None


def files(path: Path) -> list[Path]:
    """List the zip, or those files of the folder that are read."""
    folder = _data_folder(path)
    return [path] if folder is None else [folder / n for n in _FILES if (folder / n).is_file()]


def task_kind(path: Path) -> TaskKind:
    """Tell from the label files whether a node can have several classes."""
    with _opened(path) as folder:
        return NodeTask("", _labels(_read_label_rows(folder))).kind


def read(path: Path) -> Dataset:
    """Read the graph, the labels and the official split."""
    with _opened(path) as folder:
        label_rows = _read_label_rows(folder)
        type_names, meanings = _read_info(folder)
        kinds, vectors = _read_nodes(folder)
        names = {kind: type_names.get(kind, f"type{kind}") for kind in sorted(kinds.unique())}
        types = kinds.map(names).astype("category")
        ids = {name: types.index[types == name] for name in names.values()}
        edges, notes = _read_edges(folder, types, ids, meanings)
        with reading("label.dat"):
            target = _only_type(label_rows.index, types)

    parts = label_rows.groupby("part").groups
    splits = (
        {"official": {part: parts[part] for part in ("train", "test")}} if "test" in parts else {}
    )
    attributes = {names[kind]: matrix for kind, matrix in vectors.items()}
    graph = Graph(ids, edges, attributes, notes=tuple(notes))
    return Dataset(graph, NodeTask(target, _labels(label_rows), splits))


def _data_folder(root: Any) -> Any:
    """The folder with ``node.dat``: ``root`` itself, or the only one directly below it."""
    if not root.is_dir():
        return None
    if (root / "node.dat").is_file():
        return root
    below = [child for child in root.iterdir() if child.is_dir() and (child / "node.dat").is_file()]
    return below[0] if len(below) == 1 else None


@contextmanager
def _opened(path: Path) -> Iterator[Folder]:
    with reading(path), zipfile.ZipFile(path) if path.is_file() else nullcontext() as archive:
        folder = _data_folder(path if archive is None else zipfile.Path(archive))
        if folder is None:
            raise InputError("there is no node.dat in it, so it is not an HGB data set.")
        if (folder / "link.dat.test").is_file():
            raise InputError("link prediction data and the HNE layout are not supported.")
        yield folder


@contextmanager
def _member(folder: Folder, name: str) -> Iterator[IO[bytes]]:
    if not (folder / name).is_file():
        raise InputError(f"{name} is missing.")
    with reading(name), (folder / name).open("rb") as file:
        yield file


def _read_rows(file: IO[bytes], columns: dict[str, Any]) -> pd.DataFrame:
    dtypes = dict(enumerate(columns.values()))
    rows = pd.read_csv(
        file, sep="\t", header=None, quoting=QUOTE_NONE, dtype=dtypes, na_filter=False
    )
    if rows.shape[1] != len(columns):
        raise InputError(f"expected the tab-separated columns {', '.join(columns)}.")
    return rows.set_axis(list(columns), axis=1)


def _read_label_rows(folder: Folder) -> pd.DataFrame:
    """Return each labelled node's ``classes`` and ``part``, by id."""
    # Where both test files exist, only the full one holds the true labels.
    tests = [n for n in ("label.dat.test_full", "label.dat.test") if (folder / n).is_file()]
    tables = []
    for part, name in zip(("train", "test"), ["label.dat", *tests], strict=False):
        with _member(folder, name) as file:
            rows = _read_rows(file, {"id": np.int64, "name": str, "type": np.int64, "class": str})
            if (rows["class"] == "").any():
                raise InputError("a node has no class. Use a release with open test labels.")
            classes = [sorted(set(map(int, cell.split(",")))) for cell in rows["class"]]
        tables.append(pd.DataFrame({"classes": classes, "part": part}, rows["id"].to_numpy()))
    table = pd.concat(tables).sort_index()
    _refuse_repeats(table.index, "the label files")
    return table


def _labels(rows: pd.DataFrame) -> pd.Series:
    classes = rows["classes"].rename(None)
    return classes if (classes.map(len) > 1).any() else classes.map(min)


def _refuse_repeats(ids: pd.Index, place: str) -> None:
    if not ids.is_unique:
        raise InputError(f"node {ids[ids.duplicated()][0]} appears twice in {place}.")


def _read_info(folder: Folder) -> tuple[dict[int, str], dict[int, str]]:
    """Return the names of node types and the meanings of relations, by their numbers."""
    if not (folder / "info.dat").is_file():
        return {}, {}
    with _member(folder, "info.dat") as file:
        text = file.read().decode("utf-8-sig")
        if text.lstrip().startswith("{"):
            info = json.loads(text)
            types = info.get("node.dat", {}).get("node type", {}).items()
            links = info.get("link.dat", {}).get("link type", {})
            meanings = [(number, link.get("meaning", "")) for number, link in links.items()]
        else:  # plain tables, of which the last names the classes
            text = text.partition("label.dat")[0]
            types = re.findall(r"^(\d+)[ \t]+([^\d\s].*?)\s*$", text, re.MULTILINE)
            meanings = re.findall(r"^(\d+)[ \t]+\d+[ \t]+\d+[ \t]+(\S+)", text, re.MULTILINE)
        names = {int(number): "_".join(_words(name)) for number, name in types}
        if len(set(names.values())) < len(names):
            raise InputError("two node types have one name.")
        return names, {int(number): meaning for number, meaning in meanings}


def _words(name: str) -> list[str]:
    return re.findall(r"\w+", name.lower())


def _read_nodes(folder: Folder) -> tuple[pd.Series, dict[int, sparse.csr_array]]:
    """Return each node's type number by id, and each type's attributes in that order."""
    ids, kinds = [], []
    blocks: dict[int, list[sparse.csr_array]] = {}
    with _member(folder, "node.dat") as file:
        while batch := file.read(_BATCH_BYTES) + file.readline():  # whole lines
            rows = [line.split(b"\t", 3) for line in map(bytes.rstrip, batch.split(b"\n")) if line]
            if any(len(row) < 3 for row in rows):
                raise InputError("expected the tab-separated columns id, name, type, attributes.")
            ids += [int(row[0]) for row in rows]
            kinds += [int(row[2]) for row in rows]
            for kind, run in groupby(rows, key=lambda row: int(row[2])):
                block = parse_vectors([b"".join(row[3:]) for row in run])
                blocks.setdefault(kind, []).append(block)
                if block.shape[1] != blocks[kind][0].shape[1]:
                    raise InputError(f"nodes of type {kind} differ in their number of attributes.")
    types = pd.Series(kinds, index=ids)
    _refuse_repeats(types.index, "node.dat")
    return types, {kind: sparse.vstack(each) for kind, each in blocks.items() if each[0].shape[1]}


def _only_type(ids: pd.Index | pd.Series, types: pd.Series) -> str:
    rows = types.index.get_indexer(ids)
    if (rows < 0).any():
        raise InputError(f"node {np.asarray(ids)[rows < 0][0]} is not in node.dat.")
    found = types.iloc[rows].unique()
    if len(found) > 1:
        raise InputError(f"nodes of one type are expected, not of {' and '.join(found)}.")
    return found[0]


def _read_edges(
    folder: Folder, types: pd.Series, ids: dict[str, pd.Index], meanings: dict[int, str]
) -> tuple[dict[Relation, sparse.csr_array], list[str]]:
    """Return the relations that are not an earlier one reversed, and notes on those that are."""
    columns = {"source": np.int64, "target": np.int64, "relation": np.int64, "weight": float}
    with _member(folder, "link.dat") as file:
        links = _read_rows(file, columns)
    edges: dict[Relation, sparse.csr_array] = {}
    notes = []
    for number, rows in links.groupby("relation"):
        with reading(f"link.dat, relation {number}"):
            source, target = _only_type(rows["source"], types), _only_type(rows["target"], types)
            matrix = adjacency(
                ids[source].get_indexer(rows["source"]),
                ids[target].get_indexer(rows["target"]),
                (len(ids[source]), len(ids[target])),
                rows["weight"].to_numpy(),
            )
        relation = Relation(
            source, _relation_name(meanings.get(number, ""), source, target), target
        )
        for earlier, other in edges.items():
            if (earlier.target, earlier.source) == (source, target) and not (matrix - other.T).nnz:
                notes.append(
                    f"{relation}: left out, as its {matrix.nnz:,} edges reverse {earlier}."
                )
                break
        else:
            if relation in edges:
                relation = relation._replace(name=f"{relation.name}_{number}")
            edges[relation] = matrix
    return edges, notes


def _relation_name(meaning: str, source: str, target: str) -> str:
    """``paper-cite-paper`` gives ``cite``; a meaning without a verb gives ``paper_author``."""
    return "_".join(_words(meaning)[1:-1] or [source, target])
