"""What a run imports as it goes, for processes that are forked to start runs at once."""

import gc
import importlib

for name in [
    "hetero_experts.pipelines.study",
    "hetero_experts.orchestration.outcome",
    "hetero_experts.settings",
    "hetero_experts.workflow.report",
    "hetero_experts.workflow.serving",
    "matplotlib.backends.backend_svg",
    "mlflow.store.tracking.sqlalchemy_store",
    "pyarrow.dataset",
    "torch._dynamo",
]:
    importlib.import_module(name)
gc.freeze()
