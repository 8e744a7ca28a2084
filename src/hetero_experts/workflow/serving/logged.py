"""Logs a model folder under an MLflow run."""

from contextlib import nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

import mlflow
from mlflow import MlflowClient
from mlflow.entities import LoggedModelOutput
from mlflow.models import Model

from hetero_experts.data.graphs.graph import Graph
from hetero_experts.workflow.estimators.base import Estimator
from hetero_experts.workflow.serving.answers import answers_of
from hetero_experts.workflow.serving.folders import write_folder


def log_pyfunc(
    model: Estimator, graph: Graph, name: str = "model", registered_model_name: str | None = None
) -> str:
    """Log a model under MLflow's active run, or else a run of its own, and return its URI.

    Args:
        model: A fitted estimator that predicts.
        graph: The graph that it is to answer about.
        name: Its name within the run.
        registered_model_name: If given, it also becomes the next version of this registered model.
    """
    answers_of(model, graph).check()
    active = mlflow.active_run()
    with nullcontext(active) if active else mlflow.start_run() as run:
        uri = log_under(MlflowClient(), run.info.run_id, name, model, graph)
    if registered_model_name is not None:
        mlflow.register_model(uri, registered_model_name)
    return uri


def log_under(client: MlflowClient, run_id: str, name: str, model: Estimator, graph: Graph) -> str:
    """Log a model as an output of a run, through the client alone, and return its URI."""
    experiment = client.get_run(run_id).info.experiment_id
    logged = client.create_logged_model(experiment, name, run_id, model_type=type(model).__name__)
    model_id = logged.model_id
    description = Model(logged.artifact_location, run_id, model_uuid=model_id, model_id=model_id)
    status: Literal["READY", "FAILED"] = "FAILED"
    try:
        with TemporaryDirectory() as folder:
            write_folder(model, graph, Path(folder), description)
            client.log_model_artifacts(model_id, folder)
        client.log_outputs(run_id, [LoggedModelOutput(model_id, step=0)])
        status = "READY"
    finally:
        client.finalize_logged_model(model_id, status)
    return logged.model_uri
