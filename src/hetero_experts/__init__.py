"""Learning on heterogeneous graphs with HOPE and CHoE."""

import importlib
import os
from typing import TYPE_CHECKING, Any

# These libraries read their variables when first imported, which is after this file has run.
os.environ.setdefault("KEDRO_DISABLE_TELEMETRY", "1")
os.environ.setdefault("MLFLOW_DISABLE_TELEMETRY", "true")
os.environ.setdefault("MLFLOW_MODEL_CATALOG_URI", "")
os.environ.setdefault("MLFLOW_LOGGING_LEVEL", "WARNING")
os.environ.setdefault("DGLBACKEND", "pytorch")
# A new large tensor is otherwise paged in 4 kB at a time, which can take longer than filling it.
os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")
# OpenMP's idle threads spin for milliseconds by default. Two runs on the same cores then wait for
# each other at every small operation, and both become many times slower.
if "OMP_WAIT_POLICY" not in os.environ:
    os.environ.setdefault("GOMP_SPINCOUNT", "1000")

if TYPE_CHECKING:
    from hetero_experts import nn
    from hetero_experts.data.generator import generate
    from hetero_experts.data.graphs.graph import Graph
    from hetero_experts.data.readers import load_dataset
    from hetero_experts.errors import InputError
    from hetero_experts.workflow.estimators import (
        ExpertPool,
        FewShotClassifier,
        LinkPredictor,
        NodeClassifier,
        load_model,
    )
    from hetero_experts.workflow.overview.describe import describe

__all__ = [
    "ExpertPool",
    "FewShotClassifier",
    "Graph",
    "InputError",
    "LinkPredictor",
    "NodeClassifier",
    "describe",
    "generate",
    "load_dataset",
    "load_model",
    "nn",
]

_HOMES = {
    "Graph": "data.graphs.graph",
    "InputError": "errors",
    "describe": "workflow.overview.describe",
    "generate": "data.generator",
    "load_dataset": "data.readers",
}


def __getattr__(name: str) -> Any:
    """Import a public name on first use, so that reading data loads no torch, and nn no pandas."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    if name == "nn":
        return importlib.import_module(f"{__name__}.nn")
    home = importlib.import_module(f"{__name__}.{_HOMES.get(name, 'workflow.estimators')}")
    return getattr(home, name)


def __dir__() -> list[str]:
    return __all__
