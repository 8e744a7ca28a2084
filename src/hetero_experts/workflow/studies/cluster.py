"""Hands the missing jobs to Dask: to a given scheduler, or to a cluster on this machine."""

import logging
import shutil
import time
import uuid
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from functools import cached_property
from typing import Any

import torch

from hetero_experts.config import ClusterSettings
from hetero_experts.data.memory import memory_limit
from hetero_experts.errors import InputError
from hetero_experts.progress import notify
from hetero_experts.storage import code_fingerprint
from hetero_experts.workflow.studies.cache import Cache
from hetero_experts.workflow.studies.steps import Job
from hetero_experts.workflow.studies.worker import execute

_CONNECT_SECONDS = 15
_POLL_SECONDS = 0.02
_PATIENCE_SECONDS = 10
_BYTES_PER_WORKER = 3e9
# Ctrl-C reaches every process of the terminal, and is the client's to handle.
_IGNORE_INTERRUPTS = "import signal; signal.signal(signal.SIGINT, signal.SIG_IGN)"
# Full collections find nothing among the libraries that a worker imports, and delay it a second.
_COLLECT_RARELY = "import gc; gc.set_threshold(*gc.get_threshold()[:2], 1000)"


class Cluster(ExitStack):
    """Runs jobs into a cache. Dask is imported and started only once a job is missing."""

    def __init__(self, cache: Cache, settings: ClusterSettings, most_at_once: int) -> None:
        super().__init__()
        self._cache, self._settings, self._most_at_once = cache, settings, most_at_once
        self._attempts = cache.folder / "attempts" / uuid.uuid4().hex

    def complete(
        self, jobs: Mapping[str, Job], wanted: Sequence[str]
    ) -> Iterator[tuple[str, BaseException | None]]:
        """Yield each wanted job's key once it is in the cache, or with what stopped it."""
        finished = {key: self._cache.has(key) for key in wanted}
        yield from ((key, None) for key, done in finished.items() if done)
        missing = [key for key, done in finished.items() if not done]
        while missing:
            from distributed import KilledWorker

            # Dask blames a worker's death on every job that was waiting there. Those go again,
            # for as long as some job owns up to a death.
            deaths, blamed = self._deaths(), {}
            for key, error in self._round(jobs, missing):
                if isinstance(error, KilledWorker):
                    blamed[key] = error
                else:
                    yield key, error
            if self._deaths() == deaths:
                yield from blamed.items()
                return
            missing = list(blamed)

    def _deaths(self) -> int:
        return len(list(self._attempts.glob("*")))

    def _round(
        self, jobs: Mapping[str, Job], wanted: Sequence[str]
    ) -> Iterator[tuple[str, BaseException | None]]:
        from distributed import as_completed

        futures: dict[str, Any] = {}
        suffix = uuid.uuid4().hex  # or the scheduler would answer with an earlier failure
        shared = self._cache, self._attempts, code_fingerprint(), self._settings.threads

        def submit(key: str) -> Any:
            if key not in futures:
                parents = [submit(each) for each in jobs[key].parents if not self._cache.has(each)]
                futures[key] = self._client.submit(
                    execute, jobs[key], *shared, *parents, key=key + suffix
                )
            return futures[key]

        pending = {submit(key): key for key in wanted}
        ended = as_completed(pending, loop=self._client.loop)
        for _ in pending:
            self._wait_for(ended)
            future = next(ended)
            if future.status == "cancelled":
                raise InputError("The Dask scheduler was lost. Run the study again to resume.")
            yield pending[future], future.exception()

    def _wait_for(self, ended: Any) -> None:
        """Wait for a result, and see to it that there is a worker to produce it."""
        checked, had_workers = time.monotonic(), True
        while not ended.has_ready():
            time.sleep(_POLL_SECONDS)
            if time.monotonic() - checked > _PATIENCE_SECONDS:
                checked, has_workers = time.monotonic(), bool(self._client.nthreads())
                if not has_workers and had_workers and self._client.cluster is None:
                    notify("The Dask scheduler has no worker. Waiting for one.")
                elif not has_workers and not had_workers and self._client.cluster:
                    # Dask's nanny does not always replace a worker that was killed.
                    self._client.cluster.scale(len(self._client.cluster.worker_spec) + 1)
                    has_workers = True
                had_workers = has_workers

    @cached_property
    def _client(self) -> Any:
        import dask
        from distributed import Client

        logging.getLogger("distributed").setLevel(logging.CRITICAL)  # failures reach us as results
        self._attempts.mkdir(parents=True)
        self.callback(shutil.rmtree, self._attempts, ignore_errors=True)
        address = self._settings.scheduler or dask.config.get("scheduler-address", None)
        if not address:
            return self.enter_context(
                Client(self.enter_context(self._local_cluster()), set_as_default=False)
            )
        try:
            client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(f"No Dask scheduler answers at {address}.") from error
        return self.enter_context(client)

    def _local_cluster(self) -> Any:
        """One process for each ``threads`` cores, as memory allows, each doing a job at a time."""
        import dask
        from dask.system import CPU_COUNT
        from distributed import LocalCluster

        quiet = {"distributed.nanny.pre-spawn-environ.DASK_LOGGING__DISTRIBUTED": "critical"}
        self.enter_context(dask.config.set(quiet))
        memory = [memory_limit()]
        if torch.cuda.is_available():
            memory.append(torch.cuda.get_device_properties(0).total_memory)
        room = min(CPU_COUNT // self._settings.threads, int(min(memory) // _BYTES_PER_WORKER))
        workers = self._settings.workers or max(1, room)
        return LocalCluster(
            n_workers=min(workers, self._most_at_once),
            threads_per_worker=1,
            memory_limit=0,  # Dask would kill a job for taking more than its even share
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
            scheduler_kwargs={"dashboard": False},
            preload=[_IGNORE_INTERRUPTS, _COLLECT_RARELY],
            silence_logs=logging.CRITICAL,
        )
