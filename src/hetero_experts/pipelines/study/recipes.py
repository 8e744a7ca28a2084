"""Turns the stages' own wiring into a study's steps, so that it is written only once."""

from kedro.pipeline import Pipeline

from hetero_experts.pipelines import stage_of, stage_pipelines
from hetero_experts.workflow.studies.last_step import keep_result
from hetero_experts.workflow.studies.steps import Recipes, Step

# Each method's model, scores and predictions.
_ENDS = {
    "hope": ("hope.classifier", "hope.scores", "hope.probabilities"),
    "choe": ("choe.prompts", "choe.scores", "choe.predictions"),
    "baseline": ("baseline.adapted", "baseline.scores", "baseline.predictions"),
}
_PHASES = {"choe_pretraining": "pretraining", "training": "training", "evaluation": "scoring"}


def recipes() -> Recipes:
    """For each method, the nodes that lead to its scores and predictions."""
    whole = Pipeline(stage_pipelines().values())
    steps = {}
    for method, ends in _ENDS.items():
        steps[method] = [
            Step(
                node.func,
                tuple(node.inputs),
                tuple(node.outputs),
                "inference"
                if ends[-1] in node.outputs
                else _PHASES.get(stage_of(node), "preparation"),
            )
            for node in whole.to_outputs(*ends).nodes
        ]
        steps[method].append(Step(keep_result, ends, ("result",), "scoring"))
    return steps
