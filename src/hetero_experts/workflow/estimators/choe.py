"""Few-shot node classification with an expert pool from another graph."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from hetero_experts.config import ChoeSettings, Settings
from hetero_experts.data.graphs.graph import Graph, as_graph
from hetero_experts.data.graphs.schema import Schema
from hetero_experts.data.metapaths.views import ViewPlan, plan_views
from hetero_experts.data.tasks.leakage import check_leakage
from hetero_experts.data.tasks.shots import given_shots
from hetero_experts.data.tasks.targets import clean_labels, encode_training
from hetero_experts.errors import InputError
from hetero_experts.learning.choe.banks import Diffusion, fit_diffusion
from hetero_experts.learning.choe.experts import Banks, Views, prepare_views, walks_of
from hetero_experts.learning.choe.pretraining import Pool, pretrain
from hetero_experts.learning.choe.prompt_tuning import Prompts, tune_prompts
from hetero_experts.learning.choe.routing import Router, fit_router
from hetero_experts.learning.embeddings import NodeEncoder, fit_alignment
from hetero_experts.learning.metrics.calibration import Calibration
from hetero_experts.learning.training.checkpoints import checkpointed
from hetero_experts.nn.choe.walk import Walk
from hetero_experts.progress import notify
from hetero_experts.storage import storable
from hetero_experts.workflow.estimators.base import Estimator, Folder, NodePredictor
from hetero_experts.workflow.presets import nest, resolve_settings

_DRAWS = ("protocol", "shots", "trials")
_TUNING = [f"choe.{name}" for name in ChoeSettings.model_fields if name not in _DRAWS]


@storable("expert_pool")
@dataclass(frozen=True, eq=False)
class PoolState:
    """A fitted :class:`ExpertPool`."""

    settings: Settings
    pool: Pool


@storable("few_shot_classifier")
@dataclass(frozen=True, eq=False)
class FewShotState:
    """A fitted :class:`FewShotClassifier`."""

    settings: Settings
    source: PoolState
    plan: ViewPlan
    encoder: NodeEncoder
    router: Router
    prompts: Prompts
    diffusion: Diffusion = field(default_factory=Diffusion)
    schema: Schema | None = None
    shots: pd.Index = field(default_factory=lambda: pd.Index([]))

    @property
    def calibration(self) -> Calibration:
        return self.prompts.calibration


class Routed(NamedTuple):
    """A graph's routed views and, with diffusion experts, its walks."""

    views: np.ndarray
    walks: list[Walk]


def _fit_inputs(
    graph: Graph, node_type: str, settings: Settings
) -> tuple[ViewPlan, NodeEncoder, Diffusion, Views, Banks]:
    """All that precedes the experts, on a source as on a target."""
    plan = plan_views(graph, node_type, (), settings.views)
    views = prepare_views(graph, plan, settings.pretraining.experts)
    encoder = fit_alignment(graph, node_type, settings.alignment)
    features = encoder.encode(graph)
    diffusion, banks = fit_diffusion(graph, plan, views, encoder, features, settings.diffusion)
    return plan, encoder, diffusion, views, banks


class ExpertPool(Estimator[PoolState], kind="expert_pool"):
    """CHoE's experts, pre-trained without labels and usable on a graph of any schema.

    Args:
        preset: ``default`` or ``paper``.
        seed: Seeds the weights and masks.
        **settings: Any setting of the groups ``pretraining``, ``alignment``, ``diffusion`` and
            ``views``, such as ``epochs``, ``feature_dim``, ``hidden_dim`` or ``heads``;
            and ``device``.
    """

    def __init__(self, preset: str | None = None, seed: int | None = None, **settings: Any) -> None:
        nested = nest(settings, "pretraining", "alignment", "diffusion", "views", ".device")
        self.settings = resolve_settings({"preset": preset, "seed": seed}, nested)

    def fit(self, graph: Graph, node_type: str, *, checkpoints: Folder = None) -> Self:
        """Pre-train one expert on each meta-path from ``node_type`` back to itself.

        With a folder of ``checkpoints``, the same call goes on after an interruption.
        """
        settings = self.settings
        plan, *_, views, banks = _fit_inputs(as_graph(graph), node_type, settings)
        with checkpointed(checkpoints, graph.fingerprint, plan, settings):
            pool = pretrain(views, banks, settings.pretraining, settings.seed, settings.device)
        self._state = PoolState(settings, pool)
        return self

    @property
    def history(self) -> pd.DataFrame:
        """Each epoch's losses and semantic weights."""
        return self.state.pool.history


class FewShotClassifier(NodePredictor[FewShotState, Routed], kind="few_shot_classifier"):
    """Classifies nodes from a few labels per class, by tuning prompts over a frozen pool.

    Args:
        pool: A fitted pool. Its preset and its way of aligning features carry over.
        seed: Recorded with the model. Routing and tuning draw nothing at random.
        **settings: Any setting of the groups ``routing``, ``diffusion`` and ``views``, and those
            of ``choe`` that govern the tuning; and ``device``.
    """

    def __init__(self, pool: ExpertPool, seed: int | None = None, **settings: Any) -> None:
        if not isinstance(pool, ExpertPool):
            raise InputError(f"The pool must be an ExpertPool, not {type(pool).__name__}.")
        nested = nest(settings, "routing", "diffusion", "views", ".device", *_TUNING)
        self.pool = pool
        self.settings = resolve_settings(
            pool.settings.model_dump(exclude={"device"}), {"seed": seed}, nested
        )

    def fit(
        self, graph: Graph, node_type: str, labels: pd.Series, validation: pd.Series | None = None
    ) -> Self:
        """Route the graph through the pool, and tune on all of ``labels``, from id to class.

        Other nodes' labels, as ``validation``, serve only to calibrate the probabilities.
        """
        settings, source, labels = self.settings, self.pool.state, clean_labels(labels)
        shots = given_shots(as_graph(graph), node_type, labels)
        others = labels.iloc[:0] if validation is None else clean_labels(validation, "validation")
        _, held_out = encode_training(graph, node_type, labels, others)
        notify(*check_leakage(graph, node_type, labels))
        plan, encoder, diffusion, views, banks = _fit_inputs(graph, node_type, settings)
        router, routed = fit_router(source.pool, views, banks, settings.routing, settings.device)
        prompts = tune_prompts(router, routed, shots, settings.choe, settings.device)
        if len(held_out.rows) > prompts.calibration.labels:
            prompts = prompts.calibrated_on(routed[held_out.rows], held_out.indicators)
        parts = plan, encoder, router, prompts, diffusion, Schema.of(graph), labels.index
        last = graph.fingerprint, Routed(routed, walks_of(views))
        return self._keep(FewShotState(settings, source, *parts), last)

    @classmethod
    def from_state(cls, state: FewShotState) -> Self:
        classifier = super().from_state(state)
        classifier.pool = ExpertPool.from_state(state.source)
        return classifier

    @property
    def node_type(self) -> str:
        return self.state.encoder.node_type

    @property
    def classes(self) -> pd.Index:
        return self.state.prompts.classes

    @property
    def training_ids(self) -> pd.Index:
        return self.state.shots

    def _prepare(self, graph: Graph) -> Routed:
        state = self.state
        (state.diffusion.structure or state.encoder).check_neighbours(graph)
        views = prepare_views(graph, state.plan, state.settings.pretraining.experts)
        banks = state.diffusion.banks(graph, views, state.encoder.encode(graph))
        return Routed(state.router.route(state.source.pool, views, banks), walks_of(views))

    def _probabilities(self, prepared: Routed, rows: np.ndarray) -> np.ndarray:
        return self.state.prompts.probabilities(prepared.views[rows])

    def _contributions(self, prepared: Routed, rows: np.ndarray) -> pd.DataFrame:
        if prepared.walks:  # most banks are common to all views, whose terms are then alike
            return self.state.prompts.support(*prepared, rows)
        return self.state.prompts.contributions(prepared.views[rows])
