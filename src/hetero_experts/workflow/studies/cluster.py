"""Hands the missing jobs to Dask: to a given scheduler, or to a cluster on this machine."""

import logging
import shutil
import uuid
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from functools import cached_property
from typing import Any

from hetero_experts.config import ClusterSettings
from hetero_experts.errors import InputError
from hetero_experts.progress import notify
from hetero_experts.workflow.studies.cache import Cache
from hetero_experts.workflow.studies.steps import Job, code_fingerprint
from hetero_experts.workflow.studies.worker import execute

_CONNECT_SECONDS = 15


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
        futures: dict[str, Any] = {}

        def submit(key: str) -> Any:
            if key not in futures:
                parents = [submit(each) for each in jobs[key].parents if not self._cache.has(each)]
                shared = self._cache, self._attempts, code_fingerprint(), self._settings.threads
                # The suffix keeps a shared scheduler from answering with an earlier failure.
                name = f"{key}{self._attempts.name}"
                futures[key] = self._client.submit(execute, jobs[key], *shared, *parents, key=name)
            return futures[key]

        keys = list(dict.fromkeys(wanted))
        pending = {submit(key): key for key in keys if not self._cache.has(key)}
        missing = set(pending.values())
        yield from ((key, None) for key in keys if key not in missing)
        if pending:
            from distributed import as_completed

            for future in as_completed(pending, loop=self._client.loop):
                if future.status == "cancelled":
                    raise InputError("The Dask scheduler was lost. Run the study again to resume.")
                yield pending[future], future.exception()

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
        if not client.nthreads():
            notify(f"The Dask scheduler at {address} has no worker yet. Waiting for one.")
        return self.enter_context(client)

    def _local_cluster(self) -> Any:
        """One process for each ``threads`` cores, each doing one job at a time."""
        import dask
        from dask.system import CPU_COUNT
        from distributed import LocalCluster

        quiet = {"distributed.nanny.pre-spawn-environ.DASK_LOGGING__DISTRIBUTED": "critical"}
        self.enter_context(dask.config.set(quiet))
        workers = self._settings.workers or max(1, CPU_COUNT // self._settings.threads)
        return LocalCluster(
            n_workers=min(workers, self._most_at_once),
            threads_per_worker=1,
            memory_limit=0,  # Dask would kill a job for taking more than its even share
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
            scheduler_kwargs={"dashboard": False},
            silence_logs=logging.CRITICAL,
        )
