"""The step that ends every run of a study."""

from dataclasses import dataclass

import pandas as pd

from hetero_experts.learning.baselines import Adapted
from hetero_experts.learning.choe.prompt_tuning import Prompts
from hetero_experts.storage import storable
from hetero_experts.workflow.evaluation.link_scoring import LinkScores
from hetero_experts.workflow.evaluation.scoring import Scores
from hetero_experts.workflow.problems import Model


@storable("study.result")
@dataclass(frozen=True, eq=False)
class Result:
    """All that a study keeps of a model: its scores, size and learning curves."""

    metrics: dict[str, float]
    parameters: int
    history: pd.DataFrame


def keep_result(
    model: Model | Prompts | Adapted, scores: Scores | LinkScores, predictions: pd.DataFrame
) -> Result:
    """End a run. The predictions are an input so that their time is counted."""
    return Result(scores.metrics, model.num_parameters, model.history)
