"""The stored format: one safetensors file whose header describes the value in JSON."""

import json
import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open
from safetensors.numpy import save_file

from hetero_experts.errors import InputError
from hetero_experts.storage.codec import Encoder, decode
from hetero_experts.storage.mapping import array_reader

FORMAT_VERSION = 3


@contextmanager
def atomic_write(path: Path) -> Iterator[Path]:
    """Yield a temporary path, which replaces ``path`` only once it is completely on disk."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        temporary.touch()
        usual_mode = temporary.stat().st_mode  # safetensors makes files that only their owner reads
        yield temporary
        temporary.chmod(usual_mode)
        with temporary.open("rb+") as file:
            os.fsync(file.fileno())
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def save(value: Any, path: Path) -> None:
    """Store a value atomically. Whatever was at ``path`` survives a failed save."""
    encoder = Encoder()
    header = {"format_version": str(FORMAT_VERSION), "value": json.dumps(encoder.encode(value))}
    with atomic_write(path) as temporary:
        try:
            save_file(encoder.arrays, temporary, metadata=header)
        except SafetensorError as error:
            raise OSError(f"{path} could not be written: {error}") from error


def load(path: Path) -> Any:
    """Read a value that :func:`save` stored."""
    if not path.is_file():
        raise InputError(f"There is no file {path}.")
    try:
        with path.open("rb") as raw, safe_open(path, framework="numpy") as file:
            if not os.path.samestat(os.fstat(raw.fileno()), path.stat()):  # a save came between
                return load(path)
            header = file.metadata() or {}
            version = int(header["format_version"])
            if version <= FORMAT_VERSION:
                return decode(json.loads(header["value"]), array_reader(raw, file), version)
    except (SafetensorError, KeyError, OSError, TypeError, ValueError) as error:
        raise InputError(f"{path} is damaged, or was not written by hetero-experts.") from error
    raise InputError(
        f"{path} has format version {version}, and this release reads up to {FORMAT_VERSION}. "
        "Upgrade hetero-experts."
    )
