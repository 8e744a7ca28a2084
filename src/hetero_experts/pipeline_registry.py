"""The pipelines that ``kedro run --pipelines`` can name."""

from importlib import import_module

from kedro.pipeline import Pipeline

from hetero_experts.pipelines import METHODS, STAGES


def register_pipelines() -> dict[str, Pipeline]:
    """Register each stage, all stages together, and the part of them that each method needs."""
    stages = {
        name: import_module(f"hetero_experts.pipelines.{name}").create_pipeline().tag(name)
        for name in STAGES
    }
    everything = Pipeline(stages.values())
    methods = {method: everything.only_nodes_with_tags(method) for method in METHODS}
    return {"__default__": everything, **methods, **stages}
