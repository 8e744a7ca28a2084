"""Nodes of the prediction pipeline."""

import pandas as pd

from hetero_experts.config import PredictionSettings
from hetero_experts.data.graph import Graph
from hetero_experts.data.readers import Location
from hetero_experts.workflow.estimators import FewShotClassifier, LinkPredictor, NodeClassifier
from hetero_experts.workflow.predictions import prediction_table


def read_graph(files: Location) -> Graph:
    """Read the graph alone. Its tables need no labels."""
    return files.read_graph()


def predict(
    model: NodeClassifier | FewShotClassifier | LinkPredictor,
    graph: Graph,
    settings: PredictionSettings,
) -> pd.DataFrame:
    """Classify every node of the model's type, or recommend each source's likeliest new links."""
    model.say_if_uncalibrated()
    if isinstance(model, LinkPredictor):
        return model.recommend(graph, k=settings.links)
    probabilities = model.predict_proba(graph)
    parts = {"other": probabilities.index, "train": model.training_ids}
    return prediction_table(probabilities, model.rule, parts, model.thresholds)
