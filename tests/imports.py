"""What a run imports as it goes, for processes that are forked to start runs at once."""

import gc
import importlib

gc.disable()
for name in [
    "hetero_experts.pipelines.study",
    "distributed",
    "hetero_experts.orchestration.outcome",
    "hetero_experts.settings",
    "hetero_experts.workflow.report",
    "hetero_experts.workflow.serving",
    "matplotlib.backends.backend_svg",
    "mlflow.store.tracking.sqlalchemy_store",
    "pyarrow.dataset",
    "tests.project",
    "torch._dynamo",
]:
    importlib.import_module(name)
gc.set_threshold(50_000, 20, 1000)
gc.freeze()
gc.enable()
