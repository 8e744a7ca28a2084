"""Executes one job, on whichever worker Dask gives it to."""

import logging
import math
import os
import socket
import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import torch
from threadpoolctl import threadpool_limits

from hetero_experts.errors import InputError
from hetero_experts.learning.training.checkpoints import checkpointed
from hetero_experts.progress import console, logger
from hetero_experts.storage import code_fingerprint
from hetero_experts.workflow.studies.cache import Cache, Cost, Receipt
from hetero_experts.workflow.studies.memory import measured_memory
from hetero_experts.workflow.studies.steps import Job, Output, Raw

_MAX_DEATHS = 2


def execute(
    job: Job, store: Cache, attempts: Path, code: str, threads: int, *parents: None
) -> None:
    """Compute a job from the cache into the cache.

    Args:
        job: The job.
        store: The cache.
        attempts: A folder that the client made for this invocation of the study.
        code: The fingerprint of the client's code.
        threads: The cores that the job may use.
        parents: Only there to make Dask wait for the jobs that this one reads.
    """
    worker = f"{socket.gethostname()}:{os.getpid()}"
    if not attempts.is_dir():
        raise InputError(f"The worker {worker} does not see {store.folder}, which it must share.")
    if code != code_fingerprint():
        raise InputError(
            f"The worker {worker} has other hetero-experts code. Update and restart it."
        )
    if store.has(job.key):
        return
    _prepare_process(threads)
    checkpoints = checkpointed(store.folder / job.key, job.key)
    with _attempt(attempts, job), _notices() as notes, measured_memory() as peak, checkpoints:
        arguments = [_value(argument, store) for argument in job.arguments]
        is_resumed, started = (
            any((store.folder / job.key).glob("*-*.safetensors")),
            time.perf_counter(),
        )
        result = job.step.function(*arguments)
        seconds = math.nan if is_resumed else time.perf_counter() - started
        _check_unchanged([each for each in job.arguments if isinstance(each, Raw)])

        earlier = [store.receipt(key) for key in job.parents]
        costs = {key: cost for receipt in earlier for key, cost in receipt.costs.items()}
        costs[job.key] = Cost(job.step.phase, seconds, peak.megabytes(), worker)
        all_notes = dict.fromkeys([*(note for each in earlier for note in each.notes), *notes])
        outputs = list(result) if len(job.step.outputs) > 1 else [result]
        store.save(job.key, outputs, Receipt(costs, tuple(all_notes)))


@cache
def _prepare_process(threads: int) -> None:
    torch.set_num_threads(threads)
    threadpool_limits(threads)
    console.quiet, logger.propagate = True, False  # the client shows progress and notices
    # torch imports a second's worth of modules with its first optimiser, which is no run's cost.
    torch.optim.Adam([torch.zeros(1)])


def _value(argument: Any, store: Cache) -> Any:
    if isinstance(argument, Output):
        return store.load(argument)
    return argument.location if isinstance(argument, Raw) else argument


def _check_unchanged(raws: list[Raw]) -> None:
    for location, digest in raws:
        if location.digest() != digest:
            raise InputError(f"The files of {location.path} have changed since the study started.")


@contextmanager
def _attempt(attempts: Path, job: Job) -> Iterator[None]:
    """Keep a marker while the job runs. One that stays behind is a worker that died.

    Dask's own limit belongs to the scheduler, which may be someone else's.
    """
    if len(list(attempts.glob(f"{job.key}.*"))) >= _MAX_DEATHS:
        name = job.step.function.__name__
        raise InputError(f"Its worker died twice in {name}, perhaps for lack of memory.")
    marker = attempts / f"{job.key}.{uuid.uuid4().hex}"
    marker.touch()
    try:
        yield
    finally:
        marker.unlink(missing_ok=True)


@contextmanager
def _notices() -> Iterator[list[str]]:
    """Collect what this thread tells the user."""
    notes: list[str] = []
    thread = threading.get_ident()

    def collect(record: logging.LogRecord) -> bool:
        if record.thread == thread:
            notes.append(record.getMessage())
        return record.thread != thread

    logger.addFilter(collect)
    try:
        yield notes
    finally:
        logger.removeFilter(collect)
