"""Wiring of the prediction pipeline."""

from kedro.pipeline import Node, Pipeline

from hetero_experts.pipelines import DEFAULT_METHODS
from hetero_experts.pipelines.prediction import nodes


def create_pipeline() -> Pipeline:
    """Have each method's model read the tables afresh, and predict."""
    predict = [
        Node(
            nodes.predict,
            [f"{method}.model", "target.files", "params:prediction"],
            f"prediction.{method}",
            name=f"apply_{method}",
            tags=method,
        )
        for method in DEFAULT_METHODS
    ]
    return Pipeline(predict, namespace="prediction", prefix_datasets_with_namespace=False)
