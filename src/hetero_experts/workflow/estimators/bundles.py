"""Gathers what the stages of a run have fitted into one estimator, which needs none of them."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from hetero_experts.config import Settings, unflatten
from hetero_experts.data.channels.plan import ChannelPlan
from hetero_experts.data.graphs.graph import Graph
from hetero_experts.data.graphs.schema import Schema
from hetero_experts.data.metapaths.views import ViewPlan
from hetero_experts.data.tasks.dataset import Task
from hetero_experts.data.tasks.links import LinkTask
from hetero_experts.data.tasks.shots import Shots
from hetero_experts.data.tasks.targets import Targets
from hetero_experts.learning.choe.banks import Diffusion
from hetero_experts.learning.choe.pretraining import Pool
from hetero_experts.learning.choe.prompt_tuning import Prompts
from hetero_experts.learning.choe.routing import Router
from hetero_experts.learning.embeddings import NodeEncoder
from hetero_experts.learning.hope.link_model import LinkModel
from hetero_experts.learning.hope.training import Model
from hetero_experts.workflow.estimators.choe import FewShotClassifier, FewShotState, PoolState
from hetero_experts.workflow.estimators.hope import HopeState, NodeClassifier
from hetero_experts.workflow.estimators.links import LinkPredictor, LinkState
from hetero_experts.workflow.evaluation.predictions import predicted_labels
from hetero_experts.workflow.presets import point_out_idle, resolve_settings
from hetero_experts.workflow.problems import Encoders


def bundle_hope(
    graph: Graph,
    task: Task,
    plan: ChannelPlan,
    encoders: Encoders,
    training: Targets,
    model: Model,
    parameters: Mapping[str, Any],
) -> NodeClassifier | LinkPredictor:
    """The estimator of a node or link task."""
    settings, schema = _settings(parameters), Schema.of(graph)
    point_out_idle(settings, "links" if isinstance(model, LinkModel) else "nodes")
    estimator: NodeClassifier | LinkPredictor
    if isinstance(model, LinkModel):
        assert isinstance(task, LinkTask)
        estimator = LinkPredictor.from_state(
            LinkState(settings, task.relation, plan, encoders, model, schema)
        )
    else:
        ids = graph.ids[task.node_type][training.rows]
        known = pd.DataFrame(training.indicators, ids, training.classes)
        labels = predicted_labels(known, model.rule).rename(None)
        estimator = NodeClassifier.from_state(
            HopeState(settings, plan, encoders, labels, model, schema)
        )
    return estimator.say_if_uncalibrated()


def bundle_choe(
    graph: Graph,
    pool: Pool,
    plan: ViewPlan,
    alignment: NodeEncoder,
    router: Router,
    prompts: Prompts,
    diffusion: Diffusion,
    shots: Shots,
    parameters: Mapping[str, Any],
) -> FewShotClassifier:
    """The estimator of the first trial."""
    settings, ids = _settings(parameters), graph.ids[plan.node_type][shots.rows[0]]
    parts = plan, alignment, router, prompts.first_trial(), diffusion, Schema.of(graph), ids
    state = FewShotState(settings, PoolState(settings, pool), *parts)
    return FewShotClassifier.from_state(state).say_if_uncalibrated()


def _settings(parameters: Mapping[str, Any]) -> Settings:
    """Those behind the artifacts. One on which they differ reads "1 for a, 2 for b"."""
    agreed = {k: v for k, v in parameters.items() if not (isinstance(v, str) and " for " in v)}
    groups = unflatten(agreed)
    return resolve_settings({name: groups.get(name) for name in Settings.model_fields})
