"""Writes and reads an MLflow model folder: the model, its graph and this package's code."""

from importlib.metadata import version
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory

import mlflow.pyfunc
from mlflow.models import Model

from hetero_experts import storage
from hetero_experts.data.graphs.graph import Graph
from hetero_experts.errors import InputError
from hetero_experts.workflow.estimators.base import Estimator, load_model
from hetero_experts.workflow.serving.answers import Answers, answers_of

_GRAPH = "graph.safetensors"
_PACKAGE = Path(__file__).parents[2]
# What prediction imports. This package is bundled instead: its name on PyPI is not ours.
_REQUIRED = (
    "mlflow",
    "numpy",
    "pandas",
    "psutil",
    "pyarrow",
    "pydantic",
    "rich",
    "safetensors",
    "scikit-learn",
    "scipy",
    "torch",
)


def save_pyfunc(model: Estimator, graph: Graph, path: str | PathLike[str]) -> None:
    """Write an MLflow model that answers about ``graph`` to a new or empty folder."""
    folder = Path(path)
    if folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise InputError(f"{folder} is in use. Save the MLflow model to a new or empty folder.")
    answers_of(model, graph).check()
    write_folder(model, graph, folder, Model())


def write_folder(model: Estimator, graph: Graph, folder: Path, description: Model) -> None:
    """Write the folder without running the model. ``description`` becomes its MLmodel file."""
    answers = answers_of(model, graph)
    with TemporaryDirectory() as temporary:
        data = Path(temporary) / "fitted"
        model.save(data)
        storage.save(graph, data / _GRAPH)
        mlflow.pyfunc.save_model(
            str(folder),
            loader_module=__package__,
            data_path=str(data),
            code_paths=[str(_PACKAGE)],
            mlflow_model=description,
            signature=answers.signature,
            input_example=answers.example,
            # A local version, such as torch's +cpu, cannot be installed from PyPI.
            pip_requirements=[f"{name}=={version(name).partition('+')[0]}" for name in _REQUIRED],
            uv_project_path=temporary,  # or the working directory's lock file would replace them
        )


def _load_pyfunc(data_path: str) -> Answers:
    answers = answers_of(load_model(data_path), storage.load(Path(data_path) / _GRAPH))
    answers.prepare()
    return answers
