"""Time and peak memory of a stretch of work in this process. It needs Linux and glibc."""

import ctypes
import gc
import re
import time
from contextlib import suppress
from pathlib import Path


class Meter:
    """Starts when it is made."""

    def __init__(self) -> None:
        with suppress(OSError):  # the peak of a container that forbids it is that of the process
            Path("/proc/self/clear_refs").write_text("5")
        self._before, self._started = _status("VmRSS"), time.perf_counter()

    @property
    def seconds(self) -> float:
        return time.perf_counter() - self._started

    @property
    def peak(self) -> int:
        """The most resident bytes of the whole process, mapped files included."""
        return _status("VmHWM")

    @property
    def rise(self) -> int:
        """The same, less those at the start."""
        return self.peak - self._before


def release_memory() -> None:
    """Hand what is free back to the system, so that the next use of it counts."""
    gc.collect()
    ctypes.CDLL(None).malloc_trim(0)


def _status(name: str) -> int:
    return 1024 * int(re.search(rf"{name}:\s*(\d+)", Path("/proc/self/status").read_text())[1])
