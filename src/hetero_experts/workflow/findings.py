"""What a report shows of each method, beyond its scores."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import torch

from hetero_experts.data.pairs import Pairs
from hetero_experts.data.shots import Shots
from hetero_experts.data.views import ViewPlan
from hetero_experts.learning.inputs import Inputs, Prepared
from hetero_experts.learning.linking import LinkModel
from hetero_experts.learning.networks import Network
from hetero_experts.learning.pretraining import Pool
from hetero_experts.learning.routing import Router
from hetero_experts.learning.supervised import Classifier
from hetero_experts.learning.tuning import Prompts
from hetero_experts.nn.heads import HopeHead, MixtureHead
from hetero_experts.storage import storable
from hetero_experts.workflow.link_scoring import LinkScores
from hetero_experts.workflow.scoring import Scores

_INSPECTED_NODES = 1024


@storable("hope_findings")
@dataclass(frozen=True, eq=False)
class HopeFindings:
    """The supervised model's part of a report.

    Attributes:
        scores: Its scores.
        history: Its learning curves.
        parameters: Its size.
        inspected: How many random nodes the next three were measured on.
        path_weights: Each meta-path's share of the contributions to predictions.
        experts: With a head that has experts, each one's ``load``.
        reached: With such a head, the share of nodes that reach any dynamic expert.
        cosines: With the HOPE head, the cosines between the prototypes.
    """

    scores: Scores | LinkScores
    history: pd.DataFrame
    parameters: int
    inspected: int
    path_weights: pd.Series
    experts: pd.DataFrame | None
    reached: float | None
    cosines: pd.DataFrame | None = None

    def summary(self) -> pd.DataFrame:
        return self.path_weights.rename_axis("meta-path").reset_index(name="weight")


@storable("choe_findings")
@dataclass(frozen=True, eq=False)
class ChoeFindings:
    """The few-shot model's part of a report.

    Attributes:
        scores: Its scores.
        pretraining: The pool's learning curves.
        tuning: The prompts' learning curve.
        routing: Each expert's weight, by view and layer.
        view_weights: Each view's fusion weight and size.
        notes: What was left out.
    """

    scores: Scores
    pretraining: pd.DataFrame
    tuning: pd.DataFrame
    routing: pd.DataFrame
    view_weights: pd.DataFrame
    notes: tuple[str, ...]

    def summary(self) -> pd.DataFrame:
        return self.view_weights


def inspect_classifier(classifier: Classifier, inputs: Inputs, scores: Scores) -> HopeFindings:
    """Measure which channels and experts a classifier uses, on random nodes."""
    rows = _some(len(inputs))
    tower = classifier.network, list(classifier.widths), inputs.settled(classifier.network, rows)
    return _findings(classifier, scores, classifier.contributions(inputs, rows), *tower, rows)


def inspect_link_model(model: LinkModel, prepared: Prepared, scores: LinkScores) -> HopeFindings:
    """The same for a link model, on random training pairs. The experts are the source type's."""
    assert isinstance(prepared.training, Pairs)
    pairs = prepared.training[_some(len(prepared.training))]
    inputs = model.scorer(prepared, pairs.sources, pairs.targets).inputs[0]
    tower = model.network.towers[0], list(model.towers[0].widths), inputs
    return _findings(model, scores, model.contributions(prepared, pairs), *tower, pairs.sources)


def _some(count: int) -> np.ndarray:
    return np.random.default_rng(0).permutation(count)[:_INSPECTED_NODES]


def _findings(
    model: Classifier | LinkModel,
    scores: Scores | LinkScores,
    contributions: pd.DataFrame,
    network: Network,
    views: list[str],
    inputs: Inputs,
    rows: np.ndarray,
) -> HopeFindings:
    experts = reached = cosines = None
    if isinstance(network.head, HopeHead):
        cosines = pd.DataFrame(network.head.prototype_cosines().numpy(), views, views)
    if isinstance(network.head, MixtureHead):
        routed = network.head.gates(network.views(inputs.take(rows))) > 0
        experts = pd.DataFrame({"load": routed.mean(0, dtype=torch.float32).numpy()}, views)
        reached = routed.any(1).mean(dtype=torch.float32).item()
    influence = contributions.abs().mean()
    weights, size = influence / (influence.sum() or 1), model.num_parameters
    return HopeFindings(scores, model.history, size, len(rows), weights, experts, reached, cosines)


def inspect_prompts(
    pool: Pool, plan: ViewPlan, router: Router, shots: Shots, prompts: Prompts, scores: Scores
) -> ChoeFindings:
    """Gather how the pool was trained, how it was routed and how its views were fused."""
    views = prompts.summary().join(plan.sizes.set_index("meta-path")["density"], on="view")
    notes = plan.notes + shots.notes
    return ChoeFindings(scores, pool.history, prompts.history, router.summary(), views, notes)
