import json
from contextlib import ExitStack

import pandas as pd
import yaml

from tests.processes import running, wait_for


class DaskCluster(ExitStack):
    """A real `dask scheduler` on the loopback address, and the workers that a test adds."""

    def __init__(self, folder):
        super().__init__()
        self._folder = folder
        self._local = [
            "--host",
            "127.0.0.1",
            "--no-dashboard",
            "--dashboard-address",
            "127.0.0.1:0",
        ]
        file = folder / "scheduler.json"
        scheduler = ["dask", "scheduler", "--port", 0, "--scheduler-file", file, *self._local]
        self.enter_context(running(*scheduler, cwd=folder))
        wait_for(lambda: file.exists() and file.read_text().endswith("}"))
        self.address = json.loads(file.read_text())["address"]

    def add_worker(self):
        worker = ["dask", "worker", self.address, "--nthreads", 1, "--no-nanny", *self._local]
        return self.enter_context(running(*worker, "--memory-limit", 0, cwd=self._folder))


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
