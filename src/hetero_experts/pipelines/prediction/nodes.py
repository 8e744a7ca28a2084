"""Nodes of the prediction pipeline."""

import pandas as pd

from hetero_experts.config import PredictionSettings
from hetero_experts.data.readers import Location
from hetero_experts.workflow.estimators import FewShotClassifier, LinkPredictor, NodeClassifier
from hetero_experts.workflow.evaluation.predictions import prediction_table


def predict(
    model: NodeClassifier | FewShotClassifier | LinkPredictor,
    files: Location,
    settings: PredictionSettings,
) -> pd.DataFrame:
    """Classify every node of the model's type, or recommend each source's likeliest new links."""
    schema = model.say_if_uncalibrated().state.schema
    graph = files.read_graph(schema.texts if schema else ())
    if isinstance(model, LinkPredictor):
        return model.recommend(graph, k=settings.links)
    probabilities = model.predict_proba(graph)
    parts = {"other": probabilities.index, "train": model.training_ids}
    return prediction_table(probabilities, model.rule, parts, model.thresholds)
