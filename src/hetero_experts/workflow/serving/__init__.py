"""Fitted estimators as MLflow models that answer by id."""

from hetero_experts.workflow.serving.folders import _load_pyfunc, save_pyfunc
from hetero_experts.workflow.serving.logged import log_pyfunc, log_under

# MLflow calls _load_pyfunc in this module, which every saved model names.
__all__ = ["_load_pyfunc", "log_pyfunc", "log_under", "save_pyfunc"]
