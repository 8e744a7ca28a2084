"""What a report shows of each method, beyond its scores."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from hetero_experts.data.metapaths.views import ViewPlan
from hetero_experts.data.tasks.pairs import Pairs
from hetero_experts.data.tasks.shots import Shots
from hetero_experts.learning.baselines import Adapted, Pretrained
from hetero_experts.learning.choe.pretraining import Pool
from hetero_experts.learning.choe.prompt_tuning import Prompts
from hetero_experts.learning.choe.routing import Router
from hetero_experts.learning.hope.classifier import Classifier
from hetero_experts.learning.hope.inputs import Inputs, Prepared
from hetero_experts.learning.hope.link_model import LinkModel, tower_inputs
from hetero_experts.learning.hope.network import Network
from hetero_experts.learning.metrics.calibration import Calibration
from hetero_experts.nn.heads import HopeHead, MixtureHead
from hetero_experts.storage import storable
from hetero_experts.workflow.evaluation.link_scoring import LinkScores
from hetero_experts.workflow.evaluation.scoring import Scores

_INSPECTED_NODES = 1024


@storable("hope_findings")
@dataclass(frozen=True, eq=False)
class HopeFindings:
    """The supervised model's part of a report.

    Attributes:
        scores: Its scores.
        history: Its learning curves.
        parameters: Its size.
        inspected: How many random nodes the experts were measured on.
        path_weights: Each meta-path's share of the contributions to predictions.
        experts: With a head that has experts, each one's ``load``.
        reached: With such a head, the share of nodes that reach any dynamic expert.
        cosines: With the HOPE head, the cosines between the prototypes of each head.
        calibration: Of its probabilities.
        channels: Their sizes.
    """

    scores: Scores | LinkScores
    history: pd.DataFrame
    parameters: int
    inspected: int
    path_weights: pd.Series
    experts: pd.DataFrame | None
    reached: float | None
    cosines: pd.DataFrame | None = None
    calibration: Calibration = field(default_factory=Calibration)
    channels: pd.DataFrame = field(default_factory=pd.DataFrame)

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
        calibration: Of its probabilities.
    """

    scores: Scores
    pretraining: pd.DataFrame
    tuning: pd.DataFrame
    routing: pd.DataFrame
    view_weights: pd.DataFrame
    notes: tuple[str, ...]
    calibration: Calibration = field(default_factory=Calibration)

    def summary(self) -> pd.DataFrame:
        return self.view_weights


@storable("baseline_findings")
@dataclass(frozen=True, eq=False)
class BaselineFindings:
    """A few-shot baseline's part of a report.

    Attributes:
        scores: Its scores.
        title: Its name.
        pretraining: Its learning curves on the source, if it learns there.
        tuning: Likewise, on the shots.
        notes: What was left out.
    """

    scores: Scores
    title: str
    pretraining: pd.DataFrame
    tuning: pd.DataFrame
    notes: tuple[str, ...]

    def summary(self) -> pd.DataFrame:
        return self.scores.classes


def inspect_classifier(classifier: Classifier, inputs: Inputs, scores: Scores) -> HopeFindings:
    """Measure which channels and experts a classifier uses, on random nodes."""
    contributions = classifier.contributions(inputs, _some(len(inputs)), by_view=True)
    return _findings(classifier, scores, contributions, [(classifier.network, inputs)])


def inspect_link_model(model: LinkModel, prepared: Prepared, scores: LinkScores) -> HopeFindings:
    """The same for a link model: its channels on random training pairs, and both ends' experts."""
    assert isinstance(prepared.training, Pairs)
    pairs = prepared.training[_some(len(prepared.training))]
    contributions = model.contributions(prepared, pairs, by_view=True)
    towers = list(zip(model.network.towers, tower_inputs(prepared), strict=True))
    return _findings(model, scores, contributions, towers)


def _some(count: int) -> np.ndarray:
    return np.random.default_rng(0).permutation(count)[:_INSPECTED_NODES]


def _findings(
    model: Classifier | LinkModel,
    scores: Scores | LinkScores,
    contributions: pd.DataFrame,
    towers: list[tuple[Network, Inputs]],
) -> HopeFindings:
    routes, squares = [], []
    for network, inputs in towers:
        rows, views = _some(len(inputs)), list(inputs.widths(model.settings))
        if isinstance(network.head, HopeHead):
            squares.append(pd.DataFrame(network.head.prototype_cosines().numpy(), views, views))
        if isinstance(network.head, MixtureHead):
            gates = network.head.gates(network.views(inputs.with_hops(network, rows).take(rows)))
            routes.append(pd.DataFrame(gates.numpy() > 0, columns=views))
    influence = contributions.abs().mean()
    return HopeFindings(
        scores,
        model.history,
        model.num_parameters,
        inspected=sum(map(len, routes)),
        path_weights=influence / (influence.sum() or 1),
        experts=pd.concat(each.mean() for each in routes).to_frame("load") if routes else None,
        reached=float(pd.concat(each.any(axis=1) for each in routes).mean()) if routes else None,
        cosines=pd.concat(squares) if squares else None,
        calibration=model.calibration,
    )


def inspect_prompts(
    pool: Pool, plan: ViewPlan, router: Router, shots: Shots, prompts: Prompts, scores: Scores
) -> ChoeFindings:
    """Gather how the pool was trained, how it was routed and how its views were fused."""
    views = prompts.summary().join(plan.sizes.set_index("meta-path")["density"], on="view")
    notes = plan.notes + shots.notes
    curves = pool.history, prompts.history
    return ChoeFindings(scores, *curves, router.summary(), views, notes, prompts.calibration)


def inspect_baseline(
    pretrained: Pretrained, plan: ViewPlan, shots: Shots, adapted: Adapted, scores: Scores
) -> BaselineFindings:
    """Gather how a baseline was pre-trained and adapted."""
    notes = plan.notes + shots.notes
    return BaselineFindings(scores, adapted.title, pretrained.history, adapted.history, notes)
