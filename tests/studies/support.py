import json
import os
import signal
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager, suppress

import pandas as pd
import yaml

from tests.project import REPOSITORY

_PRELOAD = "--preload", "import gc; gc.set_threshold(700, 10, 1000)"


@contextmanager
def running(*module, **options):
    """Run a module, and afterwards end it and whatever it started."""
    command = [sys.executable, "-m", *map(str, module)]
    with subprocess.Popen(command, start_new_session=True, **options) as process:
        try:
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


class DaskCluster(ExitStack):
    """A real `dask scheduler` on the loopback address, and the workers that a test adds."""

    def __init__(self, folder):
        super().__init__()
        self._options = {"cwd": folder, "stderr": subprocess.DEVNULL, "env": dict(os.environ)}
        self._options["env"]["PYTHONPATH"] = str(REPOSITORY)
        self._options["env"]["DASK_DISTRIBUTED__WORKER__PROFILE__ENABLED"] = "false"
        self._options["env"]["DASK_DISTRIBUTED__ADMIN__TICK__INTERVAL"] = "1s"
        self._local = [
            "--host",
            "127.0.0.1",
            "--no-dashboard",
            "--dashboard-address",
            "127.0.0.1:0",
        ]
        file = folder / "scheduler.json"
        scheduler = ["dask", "scheduler", "--port", 0, "--scheduler-file", file, *self._local]
        self.enter_context(running(*scheduler, **self._options))
        wait_for(lambda: file.exists() and file.read_text().endswith("}"))
        self.address = json.loads(file.read_text())["address"]

    def add_worker(self):
        worker = ["dask", "worker", self.address, "--nthreads", 1, "--no-nanny", *self._local]
        return self.enter_context(running(*worker, "--memory-limit", 0, *_PRELOAD, **self._options))


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.02)


def write_study(project, name="trial", **content):
    """Write a study beside the project's graph, and return the arguments that run it."""
    path = project.path / "library" / f"{name}.yml"
    path.write_text(yaml.safe_dump(content, sort_keys=False))
    return "--pipelines", "study", "--params", f"study={path}"


def results(project):
    return pd.read_csv(project.versions("results.csv")[-1])


def link_scores(value, *prefixes):
    """Every score of a link run under each prefix, all with this value."""
    names = ["auc", "average_precision", "precision", "mrr", "hits_at_1", "hits_at_3", "hits_at_10"]
    return {f"{prefix}_{name}": value for prefix in prefixes for name in names}


def finished_jobs(project, function="*"):
    """When each finished job of the cache was finished."""
    receipts = project.path.glob(f"data/09_study_cache/{function}-*/receipt.safetensors")
    return {path: path.stat().st_mtime_ns for path in receipts}


def family(client, run_id):
    """An MLflow parent run and its children."""
    parent = client.get_run(run_id)
    query = f"tags.mlflow.parentRunId = '{run_id}'"
    return parent, client.search_runs([parent.info.experiment_id], query)


def parent_id(output):
    return next(line.split()[-1] for line in output.splitlines() if line.startswith("MLflow run"))
