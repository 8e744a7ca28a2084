import gc
import os
from pathlib import Path

import pytest
from hypothesis import settings

import hetero_experts  # noqa: F401  (turns telemetry off before any test imports a library)

gc.set_threshold(700, 10, 1000)  # full collections take a tenth of the time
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

    Copying models to MLflow is a fifth of a small run. In this process it is done only for tests
    marked ``logs_models``.
    """
    from tests.project import Project

    if not request.node.get_closest_marker("logs_models"):
        monkeypatch.setattr("hetero_experts.workflow.tracking.Run.log_model", lambda *_: "")
    monkeypatch.setenv("MLFLOW_TRACKING_URI", mlflow_uri)
    return Project(tmp_path / "my project")
