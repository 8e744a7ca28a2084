"""Nodes of the evaluation stage."""

import numpy as np
import pandas as pd

from hetero_experts.data.graph import Graph
from hetero_experts.data.propagation import Channels
from hetero_experts.data.shots import Shots
from hetero_experts.data.tasks import NodeTask, Split
from hetero_experts.learning.supervised import Classifier, Inputs
from hetero_experts.learning.tuning import Prompts
from hetero_experts.workflow import findings, long_tail, scoring
from hetero_experts.workflow.predictions import prediction_table


def predict_nodes(
    classifier: Classifier, features: Channels, labels: Channels, graph: Graph, task: NodeTask
) -> pd.DataFrame:
    """Return every target node's probabilities, ids by classes."""
    ids = graph.ids[task.node_type]
    probabilities = classifier.probabilities(Inputs(features, labels), np.arange(len(ids)))
    return pd.DataFrame(probabilities, ids, classifier.classes)


def tabulate_predictions(
    classifier: Classifier, probabilities: pd.DataFrame, split: Split
) -> pd.DataFrame:
    """List each node's prediction, confidence and part of the split."""
    parts = {name: labels.index for name, labels in vars(split).items()}
    return prediction_table(probabilities, classifier.rule, parts)


def score_classifier(
    classifier: Classifier, probabilities: pd.DataFrame, split: Split, graph: Graph, task: NodeTask
) -> scoring.Scores:
    """Score the predictions beside the majority class, and by degree and class frequency."""
    head = classifier.settings.head
    name = f"{'HOPE' if head == 'hope' else f'{head} head'} on {classifier.settings.backbone}"
    degrees = long_tail.degrees(graph, task.node_type)
    return scoring.score_classifier(name, probabilities, classifier.rule, split, degrees)


def inspect_classifier(
    classifier: Classifier,
    features: Channels,
    labels: Channels,
    scores: scoring.Scores,
) -> findings.HopeFindings:
    """Measure expert load and meta-path weights."""
    return findings.inspect_classifier(classifier, Inputs(features, labels), scores)


def tabulate_first_trial(
    graph: Graph, task: NodeTask, shots: Shots, prompts: Prompts, routed: np.ndarray
) -> pd.DataFrame:
    """List the first trial's prediction for each node. Classes left out read ``excluded``."""
    ids = graph.ids[task.node_type]
    parts = {
        "excluded": task.labels.index,
        "test": task.labels.index[task.labels.isin(shots.classes)],
        "train": ids[shots.rows[0]],
    }
    probabilities = pd.DataFrame(prompts.probabilities(routed), ids, prompts.classes)
    return prediction_table(probabilities, "one", parts)
