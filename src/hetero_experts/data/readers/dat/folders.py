"""Finds the ``.dat`` files in a folder or zip, and reads them as tables."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from csv import QUOTE_NONE
from pathlib import Path
from typing import IO, Any

import pandas as pd

from hetero_experts.data.readers.archives import Folder, find_root, opened
from hetero_experts.errors import InputError

NODES = "node.dat"
_BATCH_ROWS = 2**21


def list_files(path: Path, names: Iterable[str]) -> list[Path]:
    """List the zip, or the graph's files and those of ``names`` that the folder has."""
    folder = find_root(path, NODES)
    if folder is None:
        return [path]
    wanted = [folder / name for name in (NODES, "link.dat", "info.dat", *names)]
    return [file for file in wanted if file.is_file()]


@contextmanager
def data_folder(path: Path) -> Iterator[Folder]:
    """Open the folder with ``node.dat``."""
    with opened(path) as root:
        if (folder := find_root(root, NODES)) is None:
            raise InputError("there is no node.dat in it, so it is not an HGB or HNE data set.")
        yield folder


def read_batches(file: IO[bytes], *layouts: dict[str, Any]) -> Iterator[pd.DataFrame]:
    """Yield the rows in batches, under the layout (names and types) that has as many columns."""
    width = next(filter(bytes.strip, file), b"").count(b"\t") + 1
    file.seek(0)
    columns = next((layout for layout in layouts if len(layout) == width), None)
    if columns is None:
        choices = "; or ".join(", ".join(layout) for layout in layouts)
        raise InputError(f"expected the tab-separated columns {choices}.")
    with pd.read_csv(
        file,
        sep="\t",
        names=list(columns),
        dtype=columns,
        quoting=QUOTE_NONE,
        na_filter=False,
        chunksize=_BATCH_ROWS,
    ) as batches:
        yield from batches


def read_rows(file: IO[bytes], *layouts: dict[str, Any]) -> pd.DataFrame:
    """Read a small file whole."""
    return pd.concat(read_batches(file, *layouts))
