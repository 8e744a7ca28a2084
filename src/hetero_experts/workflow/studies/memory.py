"""A worker's memory: kept while a job runs, returned between jobs, and measured."""

import ctypes
import platform
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import psutil

_SAMPLING_SECONDS = 0.05
_M_TRIM_THRESHOLD, _M_TOP_PAD, _M_MMAP_THRESHOLD = -1, -2, -3
_GLIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None


class Peak:
    """The most resident memory seen."""

    def __init__(self) -> None:
        self._process, self._bytes = psutil.Process(), 0

    def megabytes(self) -> float:
        """Take one more sample of the resident memory, and return the highest so far."""
        self._bytes = max(self._bytes, self._process.memory_info().rss)
        return self._bytes / 1e6


@contextmanager
def measured_memory() -> Iterator[Peak]:
    """Sample memory meanwhile. The system's own peak is that of the worker's whole life."""
    if _GLIBC:
        # Dask has malloc return freed memory at once, so each tensor would be paged in afresh.
        _GLIBC.mallopt(_M_TRIM_THRESHOLD, 2**27)
        _GLIBC.mallopt(_M_TOP_PAD, 2**26)
        _GLIBC.mallopt(_M_MMAP_THRESHOLD, 2**25)
        _GLIBC.malloc_trim(0)  # what earlier jobs freed is not this one's
    peak, stopped = Peak(), threading.Event()

    def sample() -> None:
        while not stopped.wait(_SAMPLING_SECONDS):
            peak.megabytes()

    threading.Thread(target=sample, daemon=True).start()
    try:
        yield peak
    finally:
        stopped.set()
