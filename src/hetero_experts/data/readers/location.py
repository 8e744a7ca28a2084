"""Finds a data set, and the format that reads it."""

import hashlib
import os
import re
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from hetero_experts.data.graphs.graph import Graph
from hetero_experts.data.readers import tables
from hetero_experts.data.readers.faults import reading
from hetero_experts.data.readers.formats import FORMATS, TABLES
from hetero_experts.data.readers.known import KNOWN
from hetero_experts.data.readers.limits import check_content
from hetero_experts.data.tasks.dataset import Dataset
from hetero_experts.data.tasks.nodes import TaskKind
from hetero_experts.errors import InputError, unknown_name
from hetero_experts.storage import fingerprint_files


@dataclass(frozen=True)
class Location:
    """A data set on disk that has not been read yet.

    Attributes:
        path: Its file or folder.
        format: Its key in ``FORMATS``.
    """

    path: Path
    format: str

    def read(self) -> Dataset:
        """Read the graph and its task."""
        self.files()
        return FORMATS[self.format].read(self.path)

    def read_graph(self, texts: Collection[tuple[str, str]] = ()) -> Graph:
        """Read the whole graph to predict on. Tables need hold no labels and no split.

        ``texts`` names, by node type and column, attributes that are text whatever they look like.
        """
        return tables.read_graph(self.path, texts) if self.format == TABLES else self.read().whole

    def splits_by_time(self) -> bool:
        """Whether its ``official`` split withholds all that is later than some moment."""
        return self.format == TABLES and tables.splits_by_time(self.path)

    def files(self) -> list[Path]:
        """List every file that :meth:`read` depends on, in a stable order. Refuse a huge one."""
        files = FORMATS[self.format].files(self.path)
        for file in files:
            with reading(file):
                check_content(file.stat().st_size)
        return files

    def digest(self) -> str:
        """Fingerprint the bytes of those files."""
        return fingerprint_files(self.files())

    def task_kind(self) -> TaskKind:
        """Tell the kind of task from the labels alone, without reading the graph."""
        self.files()
        return FORMATS[self.format].task_kind(self.path)


def load_dataset(name_or_path: str | os.PathLike[str]) -> Dataset:
    """Read a known data set, a ``graph.yml``, or a folder or zip in a benchmark's layout."""
    return locate(name_or_path).read()


def locate(name_or_path: str | os.PathLike[str]) -> Location:
    """Find a data set. A known one is downloaded if it is missing and has a stable address.

    A known name wins over a folder of that name; write ``./acm`` for the folder.
    """
    if name_or_path in KNOWN:
        known = KNOWN[str(name_or_path)]
        return Location(known.find(), known.format)
    path = _absolute(name_or_path)
    if not name_or_path or not path.exists():
        if re.search(r"[./\\]", str(name_or_path)):
            raise InputError(f"There is no file or folder {path}. Known names: {', '.join(KNOWN)}.")
        raise InputError(f"{unknown_name('data set', str(name_or_path), KNOWN)} Or give a path.")
    if (path / "graph.yml").is_file():
        path /= "graph.yml"
    for name, candidate in FORMATS.items():
        if candidate.recognises(path):
            return Location(path, name)
    raise InputError(f"{path} is in none of the formats that can be read: {', '.join(FORMATS)}.")


def folder_key(name_or_path: str | os.PathLike[str]) -> str:
    """Name the folder for a data set's artifacts: a known name, or a path's stem and a hash."""
    if name_or_path in KNOWN:
        return str(name_or_path)
    path = _absolute(name_or_path)
    stem = f"{path.parent.name}_{path.stem}" if path.stem == "graph" else path.stem
    safe = re.sub(r"[^A-Za-z0-9_-]+", "_", stem)[:48].strip("_-") or "data"
    return f"{safe}-{hashlib.sha256(os.fsencode(path)).hexdigest()[:8]}"


def _absolute(path: str | os.PathLike[str]) -> Path:
    # Links are not followed: the paths in a linked graph.yml are relative to the link.
    return Path(os.path.abspath(os.path.expanduser(str(path))))  # noqa: PTH100, PTH111
