"""Wiring of the prediction pipeline."""

from kedro.pipeline import Node, Pipeline

from hetero_experts.pipelines import DEFAULT_METHODS
from hetero_experts.pipelines.prediction import nodes


def create_pipeline() -> Pipeline:
    """Read the graph afresh, and predict with each method's model. No other artifact is read."""
    read = Node(
        nodes.read_graph,
        "target.files",
        "prediction.graph",
        name="read_graph",
        tags=DEFAULT_METHODS,
    )
    predict = [
        Node(
            nodes.predict,
            [f"{method}.model", "prediction.graph", "params:prediction"],
            f"prediction.{method}",
            name=f"apply_{method}",
            tags=method,
        )
        for method in DEFAULT_METHODS
    ]
    return Pipeline([read, *predict], namespace="prediction", prefix_datasets_with_namespace=False)
