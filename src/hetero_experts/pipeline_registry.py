"""The pipelines that ``kedro run --pipelines`` can name."""

from kedro.pipeline import Pipeline

from hetero_experts.pipelines import DEFAULT_METHODS, METHODS, prediction, stage_pipelines, study


def register_pipelines() -> dict[str, Pipeline]:
    """Register each stage, all of them together, the part that each method needs, and the rest.

    Only the pipeline ``baseline`` has the baselines' own nodes.
    """
    stages = stage_pipelines()
    everything = Pipeline(stages.values())
    methods = {method: everything.only_nodes_with_tags(method) for method in METHODS}
    stages = {name: stage.only_nodes_with_tags(*DEFAULT_METHODS) for name, stage in stages.items()}
    default = Pipeline(stages.values())
    apart = {"prediction": prediction.create_pipeline(), "study": study.create_pipeline()}
    return {"__default__": default, **methods, **stages, **apart}
