"""Refuses work whose arrays cannot fit, before they are made."""

import math
from contextlib import suppress
from pathlib import Path

import psutil

from hetero_experts.errors import InputError

_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def check_memory(size: float, remedy: str) -> None:
    """Refuse so many bytes if the machine, its container or ``ulimit -v`` allows fewer."""
    if size > (limit := memory_limit()):
        raise InputError(
            f"This would take about {size / 1e9:.3g} GB of memory, and there are "
            f"{limit / 1e9:.3g} GB. {remedy}."
        )


def memory_limit() -> float:
    """The bytes that this process may take."""
    limits = [psutil.virtual_memory().total]
    for file in _CONTAINER_LIMITS:
        with suppress(OSError, ValueError):
            limits.append(int(Path(file).read_text()))
    if psutil.LINUX:
        limits.append(psutil.Process().rlimit(psutil.RLIMIT_AS)[0])
    return min((limit for limit in limits if limit > 0), default=math.inf)
