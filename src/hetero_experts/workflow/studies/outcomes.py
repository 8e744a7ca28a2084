"""What became of each run."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from hetero_experts.data.readers import locate
from hetero_experts.errors import InputError
from hetero_experts.storage import fingerprint
from hetero_experts.workflow.studies.cache import Cache, Receipt
from hetero_experts.workflow.studies.cluster import Cluster
from hetero_experts.workflow.studies.design import Run
from hetero_experts.workflow.studies.last_step import Result
from hetero_experts.workflow.studies.steps import Job, Output, Raw, Recipes, plan_jobs

PHASES = ("preparation", "pretraining", "training", "inference")


@dataclass(frozen=True, eq=False)
class Outcome:
    """A run, the key of its last job, and either its result or why it has none."""

    run: Run
    key: str
    result: Result | None = None
    receipt: Receipt | None = None
    error: str | None = None

    @property
    def identity(self) -> str:
        return fingerprint([self.run.coordinates, self.key])

    @property
    def measurements(self) -> dict[str, float]:
        """Scores and costs. Shared work counts in full for each run that uses it."""
        if self.result is None or self.receipt is None:
            return {}
        costs = self.receipt.costs.values()
        seconds = {
            f"{phase}_seconds": sum(cost.seconds for cost in costs if cost.phase == phase)
            for phase in PHASES
        }
        sizes = {"parameters": self.result.parameters, "epochs": len(self.result.history)}
        peak = {"peak_megabytes": max(cost.peak_megabytes for cost in costs)}
        return self.result.metrics | sizes | seconds | peak


class Runner:
    """Brings runs to their outcomes, computing only what the cache lacks."""

    def __init__(self, recipes: Recipes, cache: Cache, cluster: Cluster) -> None:
        self._recipes, self._cache, self._cluster = recipes, cache, cluster
        self._files: dict[str, Raw | InputError] = {}
        self._jobs: dict[str, Job] = {}

    def key_of(self, run: Run) -> str:
        """The key of a run's last job, or an empty one if its files cannot be found."""
        if self._missing_files(run):
            return ""
        files: dict[str, Any] = {name: self._files[path] for name, path in run.graphs.items()}
        jobs = plan_jobs(self._recipes[run.method], files, run.settings)
        self._jobs |= {job.key: job for job in jobs}
        return jobs[-1].key

    def outcomes(self, runs: Sequence[Run]) -> Iterator[Outcome]:
        """Yield each run's outcome as it becomes known."""
        by_key: dict[str, list[Run]] = {}
        for run in runs:
            by_key.setdefault(self.key_of(run), []).append(run)
        for run in by_key.pop("", []):
            yield Outcome(run, "", error=str(self._missing_files(run)))
        for key, error in self._cluster.complete(self._jobs, list(by_key)):
            for run in by_key[key]:
                yield self._outcome(run, key, error)

    def _outcome(self, run: Run, key: str, error: BaseException | None) -> Outcome:
        if error is None:
            try:
                return Outcome(run, key, self._cache.load(Output(key, 0)), self._cache.receipt(key))
            except InputError as damage:
                error = damage
        kind = "" if isinstance(error, InputError) else f"{type(error).__name__}: "
        return Outcome(run, key, error=f"{kind}{error}")

    def _missing_files(self, run: Run) -> InputError | None:
        for path in run.graphs.values():
            if path not in self._files:
                try:
                    location = locate(path)
                    self._files[path] = Raw(location, location.digest())
                except InputError as error:
                    self._files[path] = error
            if isinstance(found := self._files[path], InputError):
                return found
        return None
