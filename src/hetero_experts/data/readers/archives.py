"""Lets a reader treat a zip as a folder, without unpacking it."""

import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import IO, TypeVar, cast

from hetero_experts.data.readers.faults import reading
from hetero_experts.data.readers.limits import check_archive
from hetero_experts.errors import InputError

Folder = Path | zipfile.Path
_Folder = TypeVar("_Folder", bound=Folder)


@contextmanager
def opened(path: Path) -> Iterator[Folder]:
    """Open a folder or zip, and report faults in the block under its name."""
    with reading(path), zipfile.ZipFile(path) if path.is_file() else nullcontext() as archive:
        if archive is not None:
            check_archive(archive, path.stat().st_size)
        yield path if archive is None else zipfile.Path(archive)


def find_root(folder: _Folder, marker: str) -> _Folder | None:
    """Return the folder with the file ``marker``: this one, or the only one directly below it."""
    if not folder.is_dir():
        return None
    if (folder / marker).is_file():
        return folder
    below = [child for child in folder.iterdir() if child.is_dir() and (child / marker).is_file()]
    return cast(_Folder, below[0]) if len(below) == 1 else None


def holds(path: Path, marker: str) -> bool:
    """Whether this is a folder or a sound zip in which :func:`find_root` finds ``marker``."""
    if not (path.is_dir() or zipfile.is_zipfile(path)):
        return False
    with opened(path) as root:
        return find_root(root, marker) is not None


@contextmanager
def member(folder: Folder, name: str) -> Iterator[IO[bytes]]:
    """Open a file of the folder, and report faults in the block under its name."""
    if not (folder / name).is_file():
        raise InputError(f"{name} is missing.")
    with reading(name), (folder / name).open("rb") as file:
        yield file
