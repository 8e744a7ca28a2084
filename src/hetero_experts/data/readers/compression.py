"""Opens a file that may be compressed."""

import bz2
import gzip
import io
import lzma
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path, PurePath
from typing import Any

import pyarrow as pa

from hetero_experts.errors import InputError

_OPENERS: dict[str, Callable[[Path], Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zst": lambda path: io.BufferedReader(pa.input_stream(path, compression="zstd")),
}


@contextmanager
def unpacked(path: Path) -> Iterator[tuple[Any, str]]:
    """Yield a buffered stream of the content, and the extension that it has when unpacked."""
    suffix = path.suffix.lower()
    if suffix == ".zip":
        with zipfile.ZipFile(path) as archive, archive.open(_only_member(archive)) as member:
            yield member, PurePath(member.name).suffix.lower()
    elif suffix in _OPENERS:
        with _OPENERS[suffix](path) as stream:
            yield stream, PurePath(path.stem).suffix.lower()
    else:
        with path.open("rb") as stream:
            yield stream, suffix


def _only_member(archive: zipfile.ZipFile) -> zipfile.ZipInfo:
    members = [
        member
        for member in archive.infolist()
        if not member.is_dir() and not Path(member.filename).name.startswith(".")
    ]
    if len(members) != 1:
        raise InputError(f"a zipped table must hold one file, and this holds {len(members)}.")
    if members[0].flag_bits & 1:
        raise InputError("the zip needs a password. Unpack it first.")
    return members[0]
