"""A throw-away Kedro project, driven through the project's own command line."""

import json
import os
import shutil
from pathlib import Path

from click.testing import CliRunner
from kedro.framework.startup import bootstrap_project
from mlflow import MlflowClient

from hetero_experts import storage
from hetero_experts.cli import run
from tests.generated import write_library
from tests.processes import running

REPOSITORY = Path(__file__).parents[1]

QUICK = """
hope: {hidden_dim: 32, epochs: 15, learning_rate: 0.01}
alignment: {feature_dim: 16}
pretraining: {hidden_dim: 16, epochs: 2}
choe: {trials: 3}
"""


class Project:
    """The repository's configuration, with small settings and a generated graph as defaults."""

    def __init__(self, path, multilabel=False):
        self.path, self.log = path, path / "output.txt"
        shutil.copytree(REPOSITORY / "conf", path / "conf", ignore=shutil.ignore_patterns("local"))
        shutil.copy(REPOSITORY / "pyproject.toml", path)
        (path / "src").mkdir()
        self.graph_yml = write_library(path / "library", multilabel=multilabel)
        source = write_library(path / "archive", num_papers=60, seed=1)
        (path / "conf/local").mkdir()
        (path / "conf/local/parameters.yml").write_text(QUICK)
        inputs = {"dataset": str(self.graph_yml), "source": str(source)}
        (path / "conf/local/globals.yml").write_text(json.dumps(inputs))
        bootstrap_project(path)  # the first call resets logging, which caplog must come after

    def run(self, *arguments, fails=False):
        """Run ``kedro run`` in this process, and return all that it printed."""
        before = Path.cwd()
        os.chdir(self.path)
        try:
            bootstrap_project(self.path)
            result = CliRunner().invoke(run, arguments, catch_exceptions=False)
        finally:
            os.chdir(before)
        assert result.exit_code == int(fails), result.output
        return result.output

    def start(self, *arguments):
        """Run ``kedro run`` in a process of its own, which prints to ``log``."""
        return running("kedro", "run", *arguments, cwd=self.path, log=self.log)

    def versions(self, file_name):
        """Every stored version of a file, oldest first."""
        found = (path for path in (self.path / "data").rglob(file_name) if path.is_file())
        return sorted(found, key=lambda path: path.parent.name)

    def latest(self, name):
        return storage.load(self.versions(f"{name}.safetensors")[-1])

    def stored_files(self):
        return {path: path.stat().st_mtime_ns for path in self.versions("*")}

    @property
    def mlflow(self):
        return MlflowClient(
            os.environ.get("MLFLOW_TRACKING_URI", f"sqlite:///{self.path}/mlflow.db")
        )

    def last_run(self):
        experiment = self.mlflow.get_experiment_by_name("hetero-experts").experiment_id
        return self.mlflow.search_runs([experiment], max_results=1)[0]


def nodes_run(output):
    """The names of the nodes that a run's output lists as finished."""
    return {line.split()[1] for line in output.splitlines() if line.endswith(" s")}
