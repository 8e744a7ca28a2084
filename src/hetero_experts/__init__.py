"""Learning on heterogeneous graphs with HOPE and CHoE."""

import os

# These libraries read their variables when first imported, which is after this file has run.
os.environ.setdefault("KEDRO_DISABLE_TELEMETRY", "1")
os.environ.setdefault("MLFLOW_DISABLE_TELEMETRY", "true")
os.environ.setdefault("MLFLOW_MODEL_CATALOG_URI", "")
os.environ.setdefault("DGLBACKEND", "pytorch")
