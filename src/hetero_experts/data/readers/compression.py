"""Opens a file that may be compressed, within the limits on its content."""

import bz2
import gzip
import io
import lzma
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path, PurePath
from typing import IO, Any, NamedTuple

import pyarrow as pa

from hetero_experts.data.readers.limits import Unpacking, check_archive, check_content
from hetero_experts.errors import InputError

_OPENERS: dict[str, Callable[[IO[bytes]], Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zst": lambda file: pa.input_stream(file, compression="zstd"),
}


class Content(NamedTuple):
    """A buffered stream, its extension when unpacked, and how much of the file has been read."""

    stream: Any
    suffix: str
    share_read: Callable[[], float]


@contextmanager
def unpacked(path: Path) -> Iterator[Content]:
    """Open a file, or the only one in it."""
    suffix, size = path.suffix.lower(), path.stat().st_size
    check_content(size)
    with path.open("rb") as file:

        def share_read() -> float:
            return file.tell() / size

        if suffix == ".zip":
            with zipfile.ZipFile(file) as archive, archive.open(_only_member(archive)) as member:
                check_archive(archive, size)
                yield Content(member, PurePath(member.name).suffix.lower(), share_read)
        elif suffix in _OPENERS:
            yield Content(
                decompressed(file, suffix), PurePath(path.stem).suffix.lower(), share_read
            )
        else:
            yield Content(file, suffix, share_read)


def decompressed(file: IO[bytes], suffix: str) -> io.BufferedReader:
    """The content of an open file with this extension."""
    return io.BufferedReader(Unpacking(_OPENERS[suffix](file), file), 2**22)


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
