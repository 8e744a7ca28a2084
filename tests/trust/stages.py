"""Every registered model, and a way to run the pipelines' own nodes on data in memory."""

from functools import reduce

from hetero_experts.config import unflatten
from hetero_experts.data.tasks.nodes import NodeTask
from hetero_experts.learning.baselines import BASELINES
from hetero_experts.learning.embeddings import METHODS
from hetero_experts.learning.hope.registry import BACKBONES, HEADS
from hetero_experts.pipeline_registry import register_pipelines
from hetero_experts.workflow.presets import PRESETS, resolve_settings
from tests.generated import league

PIPELINES = register_pipelines()
SMALL = {
    "hope.hidden_dim": 16,
    "hope.learning_rate": 0.02,
    "hope.averaging": 0.5,
    "embeddings.embedding_dim": 8,
    "alignment.feature_dim": 8,
    "pretraining.hidden_dim": 16,
    "pretraining.epochs": 2,
    "baseline.pretraining_epochs": 2,
}

NETWORKS = {
    f"{backbone}-{head}": {"hope.backbone": backbone, "hope.head": head}
    for backbone in BACKBONES
    for head in HEADS
}
EMBEDDINGS = {
    name: {"embeddings.method": name, "embeddings.embedding_epochs": 2} for name in METHODS
}
SUPERVISED = NETWORKS | EMBEDDINGS | {"paper": {"preset": "paper", **EMBEDDINGS["complex"]}}
CHOE = {f"choe-{name}": {"preset": name} for name in PRESETS}
FEW_SHOT = CHOE | {name: {"baseline.name": name} for name in BASELINES}


METHOD_NAMES = "hope", "choe", "baseline"


def method_of(name):
    return "choe" if name in CHOE else "baseline" if name in BASELINES else "hope"


def run_stages(name, graph, task, changes, *outputs):
    """Return every dataset that leads to these of a model's outputs, without its namespace."""
    method = method_of(name)
    settings = resolve_settings(unflatten(SMALL | (SUPERVISED | FEW_SHOT)[name] | changes))
    values = {"target.graph": graph, "target.task": task}
    values |= {"source.graph": league(), "source.task": NodeTask("player")}

    def value(key):
        path = key.removeprefix("params:")
        return values[key] if path == key else reduce(getattr, path.split("."), settings)

    for node in PIPELINES[method].to_outputs(*(f"{method}.{each}" for each in outputs)).nodes:
        if not node.name.endswith("read_dataset"):
            values |= node.run({key: value(key) for key in node.inputs})
    return {key.removeprefix(f"{method}."): each for key, each in values.items()}
