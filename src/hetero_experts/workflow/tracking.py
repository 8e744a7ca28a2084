"""Records runs in MLflow. Values are sent in batches, a hundred times faster."""

import math
import os
import re
import shutil
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, NamedTuple

import pandas as pd
from filelock import FileLock
from mlflow import MlflowClient
from mlflow.entities import Metric, Param, RunTag
from mlflow.exceptions import MlflowException
from sqlalchemy import URL
from sqlalchemy.exc import SQLAlchemyError

from hetero_experts.errors import InputError
from hetero_experts.progress import notify
from hetero_experts.storage import atomic_write

if TYPE_CHECKING:
    from hetero_experts.data.graphs.graph import Graph
    from hetero_experts.workflow.estimators.base import Estimator

_EXPERIMENT = "hetero-experts"
# Without this tag, the interface opens on an empty page about language models.
_KIND = {"mlflow.experimentKind": "custom_model_development"}
_LONGEST_VALUE = 5000
_PARENT = "mlflow.parentRunId"


class Run:
    """One MLflow run. What is noted is held back until :meth:`flush` or :meth:`end`."""

    def __init__(self, client: MlflowClient, run_id: str) -> None:
        self.id = run_id
        self.failed = False
        self._client = client
        self._params: dict[str, str] = {}
        self._tags: dict[str, str] = {}
        self._metrics: list[Metric] = []

    def note_params(self, values: Mapping[str, Any]) -> None:
        self._params |= _as_text(values)

    def note_tags(self, values: Mapping[str, Any]) -> None:
        self._tags |= _as_text(values)

    def note_metrics(self, values: Mapping[str, float], prefix: str = "", step: int = 0) -> None:
        now = int(time.time() * 1000)
        self._metrics += [
            Metric(_valid_name(prefix + name), value, now, step)
            for name, value in values.items()
            if math.isfinite(value)
        ]

    def note_curves(self, history: pd.DataFrame, prefix: str) -> None:
        """Note each column as a curve over the index."""
        for epoch, values in history.to_dict("index").items():
            self.note_metrics(values, prefix, epoch)

    def attach(self, files: Iterable[Path]) -> None:
        for file in files:
            self._client.log_artifact(self.id, str(file))

    def log_model(self, name: str, model: "Estimator", graph: "Graph") -> str:
        """Log a fitted estimator with its graph, ready to be served, and return its URI."""
        from hetero_experts.workflow.serving import log_under  # it imports torch

        return log_under(self._client, self.id, name, model, graph)

    def flush(self) -> None:
        params = [Param(*item) for item in self._params.items()]
        tags = [RunTag(*item) for item in self._tags.items()]
        self._client.log_batch(self.id, self._metrics, params, tags)
        self._params, self._tags, self._metrics = {}, {}, []

    def end(self, status: str) -> None:
        self.flush()
        self._client.set_terminated(self.id, status)


class Child(NamedTuple):
    """A run below a parent."""

    id: str
    status: str
    tags: dict[str, str]


class Tracker:
    """The store that ``MLFLOW_TRACKING_URI`` names, or else ``mlflow.db`` in the project folder."""

    def __init__(self, project: Path) -> None:
        configured = os.environ.get("MLFLOW_TRACKING_URI") or "sqlite:///mlflow.db"
        database = re.fullmatch("sqlite:///(.+)", configured)
        # A relative path would make a new store in each working directory.
        file = (project / database[1]).resolve() if database else None
        self.uri = _sqlite_uri(file) if file else configured
        artifacts = (file.parent / "mlruns").as_uri() if file else None
        # Two first runs at once would race to create the schema and the experiment.
        with FileLock(f"{file}.lock") if file else nullcontext():
            try:
                if file and not file.exists():
                    _create_store(file)
                self._client = MlflowClient(self.uri)
                self.experiment = self._experiment(artifacts)
            except (MlflowException, SQLAlchemyError) as error:
                cause = str(error).splitlines()[0]
                raise InputError(f"{file or 'The store'} cannot serve MLflow: {cause}") from error

    def _experiment(self, artifacts: str | None) -> str:
        """Find or create it. Its artifacts' folder is fixed, so a moved project needs a new one."""
        found = self._client.get_experiment_by_name(_EXPERIMENT)
        if found and found.lifecycle_stage == "deleted":
            self._client.restore_experiment(found.experiment_id)
        if found and artifacts and found.artifact_location != artifacts:
            former = f"{_EXPERIMENT} {found.experiment_id}"
            self._client.rename_experiment(found.experiment_id, former)
            notify(f"This project has moved. MLflow keeps its earlier runs as {former!r}.")
        elif found:
            return found.experiment_id
        return self._client.create_experiment(_EXPERIMENT, artifacts, _KIND)

    def start(self, name: str, tags: Mapping[str, Any], parent: Run | None = None) -> Run:
        """Create a run, which reads RUNNING until it is ended."""
        tags = _as_text(tags) | ({_PARENT: parent.id} if parent else {})
        return self.run(self._client.create_run(self.experiment, None, tags, name).info.run_id)

    def run(self, run_id: str) -> Run:
        """An existing run."""
        return Run(self._client, run_id)

    def children(self, parent: Run) -> list[Child]:
        """The runs below a parent."""
        found = self._search(_PARENT, parent.id)
        return [Child(run.info.run_id, run.info.status, run.data.tags) for run in found]

    def delete(self, run_id: str) -> None:
        self._client.delete_run(run_id)

    def _search(self, tag: str, digest: str) -> list[Any]:
        runs: list[Any] = []
        token = None
        while True:
            query = f"tags.`{tag}` = '{digest}'"
            page = self._client.search_runs([self.experiment], query, page_token=token)
            runs += page
            if not (token := page.token):
                return runs

    @contextmanager
    def track(self, name: str, tags: Mapping[str, Any], resume_by: str = "") -> Iterator[Run]:
        """Run a block as a run that ends FINISHED, FAILED, or KILLED if it is interrupted.

        Args:
            name: The run's name.
            tags: Its tags.
            resume_by: A tag that holds a digest. A run with the same one is continued.
        """
        earlier = self._search(resume_by, tags[resume_by]) if resume_by else []
        run = self.run(earlier[0].info.run_id) if earlier else self.start(name, tags)
        if earlier:
            self._client.update_run(run.id, "RUNNING")
        status = "KILLED"
        try:
            yield run
            status = "FAILED" if run.failed else "FINISHED"
        except Exception as error:
            status = "FAILED"
            run.note_tags({"error": error})
            raise
        finally:
            run.end(status)


def _sqlite_uri(file: Path) -> str:
    return URL.create("sqlite", database=file.as_posix()).render_as_string()


def _create_store(file: Path) -> None:
    """MLflow's migrations are no transaction, so one that is cut off would leave a broken file."""
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder, atomic_write(file) as temporary:
        MlflowClient(_sqlite_uri(new := Path(folder, file.name))).search_experiments()
        shutil.copyfile(new, temporary)


def _valid_name(name: str) -> str:
    return re.sub(r"[^\w\-./ ]|(?<=/)[./]|[./]$", "_", name)[:250]


def _as_text(values: Mapping[str, Any]) -> dict[str, str]:
    return {_valid_name(name): str(value)[:_LONGEST_VALUE] for name, value in values.items()}
