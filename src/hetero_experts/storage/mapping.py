"""Keeps large arrays in files, from which the system reads only the pages that are used."""

import json
import tempfile
from collections.abc import Callable
from typing import IO, Any

import numpy as np

LARGE_BYTES = 2**25


def spill(array: np.ndarray) -> np.ndarray:
    """Move a large array to a temporary file, which lasts as long as the array returned."""
    if array.nbytes < LARGE_BYTES or isinstance(array.base, np.memmap):
        return array
    with tempfile.TemporaryFile() as file:
        file.write(np.ascontiguousarray(array).data)
        file.flush()
        return np.asarray(np.memmap(file, array.dtype, "c", shape=array.shape))


def array_reader(raw: IO[bytes], file: Any) -> Callable[[str], np.ndarray]:
    """Read the arrays of an open safetensors file. Large ones are mapped, and copied on write."""
    size = int.from_bytes(raw.read(8), "little")
    header = json.loads(raw.read(size))

    def read(key: str) -> np.ndarray:
        start, stop = header[key]["data_offsets"]
        if stop - start < LARGE_BYTES:
            return file.get_tensor(key)
        shape = tuple(header[key]["shape"])
        dtype = file.get_slice(key)[(slice(1),) * len(shape)].dtype
        return np.asarray(np.memmap(raw, dtype, "c", 8 + size + start, shape))

    return read
