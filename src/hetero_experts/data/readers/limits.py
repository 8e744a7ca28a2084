"""How large a file may turn out to be. ``docs/tables.md`` states these limits."""

import io
import zipfile
from typing import IO, Any

from hetero_experts.data.memory import check_memory
from hetero_experts.errors import InputError

LONGEST_LINE = 2_000_000
"""In characters. DuckDB reads no more."""

# HGB's IMDB, whose attributes are nearly all zeros, unpacks to 187 MB at 89 times its size.
_ANY_RATIO_UP_TO, _MOST_RATIO = 250_000_000, 250
# The least that reading takes: the value, its text, and a copy of each.
_BYTES_PER_CELL = 32
# Unused columns and zeros are not kept, so a file may be larger than the memory.
_LEAST_KEPT = 1 / 4
_SMALLER = "Read a part of the data, or use a larger machine"


def check_cells(count: float) -> None:
    """Refuse a table with more cells than fit in memory."""
    check_memory(count * _BYTES_PER_CELL, _SMALLER)


def check_content(size: int, packed: int | None = None) -> None:
    """Refuse content that cannot fit in memory, or is out of all proportion to its packed size."""
    if packed is not None and size > max(_ANY_RATIO_UP_TO, _MOST_RATIO * packed):
        raise InputError(
            f"it unpacks to over {_MOST_RATIO} times its size. If that is right, unpack it first."
        )
    check_memory(size * _LEAST_KEPT, _SMALLER)


def check_archive(archive: zipfile.ZipFile, packed: int) -> None:
    """The same for a zip of ``packed`` bytes, whose members yield no more than they declare."""
    check_content(sum(member.file_size for member in archive.infolist()), packed)


class Unpacking(io.RawIOBase):
    """Reads ``content``, and checks it against how much of the ``packed`` file it has taken."""

    def __init__(self, content: Any, packed: IO[bytes]) -> None:
        self._content, self._packed, self._size = content, packed, 0

    def readable(self) -> bool:
        return True

    def readall(self) -> bytes:
        return b"".join(iter(lambda: self.read(2**20), b""))

    def readinto(self, buffer: Any) -> int:
        self._size += (count := self._content.readinto(buffer))
        check_content(self._size, self._packed.tell())
        return count
