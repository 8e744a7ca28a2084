"""The pipelines that ``kedro run --pipelines`` can name."""

from kedro.pipeline import Pipeline

from hetero_experts.pipelines import METHODS, stage_pipelines, study


def register_pipelines() -> dict[str, Pipeline]:
    """Register each stage, all of them together, the part that each method needs, and studies."""
    stages = stage_pipelines()
    everything = Pipeline(stages.values())
    methods = {method: everything.only_nodes_with_tags(method) for method in METHODS}
    return {"__default__": everything, **methods, **stages, "study": study.create_pipeline()}
