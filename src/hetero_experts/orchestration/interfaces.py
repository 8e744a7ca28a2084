"""Starts Kedro-Viz and MLflow's interface on this machine only, with no call to the outside."""

import os
import sys
from pathlib import Path
from typing import Any

from hetero_experts.errors import InputError

HOST = "127.0.0.1"


def serve_viz(project: Path, port: int, params: dict[str, Any]) -> None:
    """Serve the lineage, with previews of what is stored for ``params``."""
    try:
        from kedro_viz.integrations import pypi
    except ImportError as error:
        raise InputError('Kedro-Viz is not installed. Run pip install ".[viz]".') from error

    # Kedro-Viz has no setting that stops it from asking the package index for a newer release.
    pypi.get_latest_version = lambda: None
    from kedro_viz.server import run_server

    print(f"Kedro-Viz: http://{HOST}:{port}/?pid=__default__&expandAllPipelines=true", flush=True)
    place = {"project_path": str(project), "package_name": "hetero_experts"}
    run_server(host=HOST, port=port, extra_params=params, **place)


def serve_mlflow(project: Path, port: int) -> None:
    """Serve the store that runs are tracked in."""
    from hetero_experts.workflow.tracking import Tracker

    tracker = Tracker(project)
    uri, page = tracker.uri, f"experiments/{tracker.experiment}/runs?workflowType=machine_learning"
    if uri.startswith("http"):
        raise InputError("MLFLOW_TRACKING_URI names a server, which has its own interface.")
    print(f"MLflow: http://{HOST}:{port}/#/{page}", flush=True)
    options = ["--backend-store-uri", uri, "--host", HOST, "--port", str(port), "--workers", "1"]
    environment = os.environ | {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}
    os.chdir(project)
    os.execve(sys.executable, [sys.executable, "-m", "mlflow", "ui", *options], environment)
