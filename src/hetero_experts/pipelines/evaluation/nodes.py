"""Nodes of the evaluation stage."""

from typing import Any

import numpy as np
import pandas as pd

from hetero_experts.data.graphs.graph import Graph
from hetero_experts.data.tasks.dataset import Task
from hetero_experts.data.tasks.nodes import NodeTask, Split
from hetero_experts.data.tasks.shots import Shots
from hetero_experts.learning.baselines import Adapted
from hetero_experts.learning.choe.prompt_tuning import Prompts
from hetero_experts.learning.hope.inputs import Prepared
from hetero_experts.learning.hope.training import Model
from hetero_experts.workflow.evaluation.findings import HopeFindings
from hetero_experts.workflow.evaluation.link_scoring import LinkScores
from hetero_experts.workflow.evaluation.predictions import prediction_table
from hetero_experts.workflow.evaluation.scoring import Scores, score_trials
from hetero_experts.workflow.problems import AnySplit, Encoders, inspect, problem_of


def predict_nodes(
    graph: Graph, task: Task, split: AnySplit, model: Model, encoders: Encoders, *prepared: Any
) -> pd.DataFrame:
    """Return the probabilities of every target node's classes, or of every held-out pair."""
    return problem_of(graph, task, split).predict(model, Prepared(*prepared), encoders)


def tabulate_predictions(
    graph: Graph, task: Task, split: AnySplit, model: Model, probabilities: pd.DataFrame
) -> pd.DataFrame:
    """List each prediction with its part of the split."""
    return problem_of(graph, task, split).tabulate(model, probabilities)


def score_classifier(
    graph: Graph, task: Task, split: AnySplit, model: Model, probabilities: pd.DataFrame
) -> Scores | LinkScores:
    """Score the predictions beside a trivial baseline, and along the long tail."""
    return problem_of(graph, task, split).score(model, probabilities)


def inspect_classifier(model: Model, scores: Scores | LinkScores, *prepared: Any) -> HopeFindings:
    """Measure expert load and meta-path weights."""
    return inspect(model, Prepared(*prepared), scores)


def tabulate_first_trial(
    graph: Graph, task: NodeTask, split: Split, shots: Shots, prompts: Prompts, routed: np.ndarray
) -> pd.DataFrame:
    """List the first trial's prediction for each node."""
    return _first_trial(prompts.probabilities(routed), graph, task, split, shots)


def score_prompts(
    graph: Graph, task: NodeTask, split: Split, shots: Shots, prompts: Prompts, routed: np.ndarray
) -> Scores:
    """Score every trial of CHoE."""
    return score_trials("CHoE", prompts.probabilities_by_trial(routed), graph, task, split, shots)


def tabulate_baseline(
    graph: Graph, task: NodeTask, split: Split, shots: Shots, adapted: Adapted
) -> pd.DataFrame:
    """List a baseline's first trial."""
    return _first_trial(adapted.probabilities[0], graph, task, split, shots)


def score_baseline(
    graph: Graph, task: NodeTask, split: Split, shots: Shots, adapted: Adapted
) -> Scores:
    """Score every trial of a baseline."""
    return score_trials(adapted.title, adapted.probabilities, graph, task, split, shots)


def _first_trial(
    probabilities: np.ndarray, graph: Graph, task: NodeTask, split: Split, shots: Shots
) -> pd.DataFrame:
    """Labelled nodes that take no part read ``excluded``."""
    ids = graph.ids[task.node_type]
    parts = {
        "excluded": task.labels.index,
        **shots.scored(task, split),
        "train": ids[shots.rows[0]],
    }
    return prediction_table(pd.DataFrame(probabilities, ids, shots.classes), "one", parts)
