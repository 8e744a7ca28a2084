import gc
import os
import shutil
from pathlib import Path

import pytest
from hypothesis import settings

import hetero_experts  # noqa: F401  (turns telemetry off before any test imports a library)

os.environ["DASK_DISTRIBUTED__WORKER__PROFILE__ENABLED"] = "false"  # it samples every 10 ms
os.environ["DASK_DISTRIBUTED__ADMIN__TICK__INTERVAL"] = "1s"
gc.set_threshold(50_000, 20, 1000)  # collections take a tenth of the time
settings.register_profile("quick", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def real_data():
    """The folder of real graphs. Tests that ask for it are skipped when there is none."""
    folder = os.environ.get("HETERO_EXPERTS_DATA")
    if not folder:
        pytest.skip("HETERO_EXPERTS_DATA is not set")
    return Path(folder)


@pytest.fixture(scope="session")
def mlflow_uri(tmp_path_factory):
    """One store for all tests, since creating one takes seconds."""
    return f"sqlite:///{tmp_path_factory.mktemp('mlflow')}/mlflow.db"


@pytest.fixture
def project(tmp_path, mlflow_uri, monkeypatch, request):
    """A project in which nothing has run yet.

    Copying models to MLflow and drawing charts are a third of a small run. In this process they
    are done only for tests marked ``logs_models`` and ``draws_charts``.
    """
    from hetero_experts.workflow.report.pages import TEMPLATES
    from tests.project import Project

    if not request.node.get_closest_marker("logs_models"):
        monkeypatch.setattr("hetero_experts.workflow.tracking.Run.log_model", lambda *_: "")
    if not request.node.get_closest_marker("draws_charts"):
        for name in ("line_chart", "reliability_chart"):
            monkeypatch.setitem(TEMPLATES.globals, name, lambda *_, **__: "")
    monkeypatch.setenv("MLFLOW_TRACKING_URI", mlflow_uri)
    return Project(tmp_path / "my project")


@pytest.fixture
def trained(project, tmp_path_factory):
    """A project in which the pipeline ``hope`` has run. All tests get copies of one run.

    They get them in one place, since a graph's path names the folder of its artifacts.
    """
    from tests.project import Project

    place, kept = (tmp_path_factory.getbasetemp() / name for name in ("trained project", "kept"))
    shutil.rmtree(place, ignore_errors=True)
    project = Project(place)
    if not kept.exists():
        project.run("--pipelines", "hope")
        shutil.copytree(place, kept)
    shutil.copytree(kept, place, dirs_exist_ok=True)
    return project
