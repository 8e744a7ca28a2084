"""The stages, as Kedro pipelines.

Nodes in the namespaces ``source`` and ``target`` prepare a graph; those in ``hope``, ``choe`` and
``baseline`` belong to a method. Each is tagged with the methods that need it. A node's ``params:``
inputs are exactly the settings that it reads, which is how stale artifacts are recognised.
"""

import warnings
from importlib import import_module

from kedro.pipeline import Node, Pipeline

# Kedro reserves dotted names for namespaces, and also warns when one namespace reads another's.
warnings.filterwarnings("ignore", "One or more dataset names contain '.' characters")

STAGES = ("ingestion", "metapaths", "embeddings", "choe_pretraining", "training", "evaluation")
DEFAULT_METHODS = ("hope", "choe")
METHODS = (*DEFAULT_METHODS, "baseline")
# These share their views, features and shots.
FEW_SHOT = ("choe", "baseline")
ROLES = ("source", "target")
# The fields of ``Prepared``, in order.
PREPARED = (
    "hope.channel_plan",
    "hope.operators",
    "hope.embeddings",
    "hope.feature_channels",
    "hope.label_channels",
    "hope.training_labels",
    "hope.measures",
)


def stage_pipelines() -> dict[str, Pipeline]:
    """Each stage, with its nodes tagged by its name."""
    return {
        name: import_module(f"{__name__}.{name}").create_pipeline().tag(name) for name in STAGES
    }


def stage_of(node: Node) -> str:
    """The stage that a node belongs to or, outside the six, its namespace."""
    return next((stage for stage in STAGES if stage in node.tags), node.namespace or "")


def of_method(method: str, *nodes: Node) -> Pipeline:
    """Put nodes in a method's namespace and under its tag. Their datasets keep their names."""
    return Pipeline(nodes, namespace=method, prefix_datasets_with_namespace=False, tags=method)
