"""The sampled backbones on nodes and on links, with a linear head and no label channels."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import torch

import hetero_experts as hx
from benchmarks.cases import Ready, node_tasks
from benchmarks.cases.precomputed import epochs_of, ours
from benchmarks.peers.relational import Stock
from benchmarks.race import OURS, REDUCED, Case
from hetero_experts.config import Settings
from hetero_experts.data.channels.plan import plan_channels
from hetero_experts.data.metapaths.paths import Step
from hetero_experts.data.tasks.dataset import Dataset
from hetero_experts.data.tasks.links import split_training
from hetero_experts.data.tasks.pairs import find_relation
from hetero_experts.learning.embeddings import fit_embeddings
from hetero_experts.learning.hope.classifier import Classifier
from hetero_experts.learning.hope.inputs import Prepared
from hetero_experts.learning.hope.link_training import train_link_model
from hetero_experts.workflow.presets import resolve_settings

# Neither library has R-GSN, which attends as R-GAT does and then normalises.
TITLES = {"rgcn": "R-GCN", "rgat": "R-GAT", "rgsn": "R-GSN (against R-GAT)"}


def cases() -> Iterator[Case]:
    """This group."""
    for name, data, epochs in node_tasks():
        ready = Ready.of(data, _settings("rgcn", epochs))
        for backbone in TITLES:
            yield from on_nodes(name, data, ready, _settings(backbone, epochs))
    yield on_links("`dblp`", hx.load_dataset("dblp").graph, "paper_author")
    yield on_links("`mag` / 25", hx.generate("mag", 0.04).graph, "writes")


def _settings(backbone: str, epochs: int) -> Settings:
    hope = {"backbone": backbone, "head": "linear", "epochs": epochs, "batch_size": 1024}
    hope |= {"averaging": 0, "input_dropout": 0, "learning_rate": 0.01}
    others = {"channels": {"label_hops": 0}, "split": {"max_supervision": 10_000}}
    return resolve_settings({"hope": hope}, others)


def on_nodes(name: str, data: Dataset, ready: Ready, settings: Settings) -> Iterator[Case]:
    """Training, and inference on every node."""
    prepared, training, node_type = ready.prepared, ready.prepared.training, data.node_type
    title, inputs = TITLES[settings.hope.backbone], prepared.inputs(node_type, {})
    y = torch.zeros(len(inputs), dtype=torch.long)
    y[training.rows] = torch.from_numpy(training.indicators.argmax(1))
    parts = prepared.plan.message_steps, prepared.embeddings, len(training.classes)
    stock = Stock(data.graph, *parts, settings.hope)

    def score(model: Classifier | Stock) -> float:
        is_ours = isinstance(model, Classifier)
        trained[is_ours] = model
        return ready.accuracy(
            model.probabilities(inputs) if is_ours else stock.predict_whole(node_type)
        )

    trained: dict[bool, Classifier | Stock] = {}
    runs = {each: partial(ours, ready, settings.hope, each) for each in (OURS, REDUCED)}
    runs["DGL"] = partial(stock.fit, node_type, training.rows, y, ready.validation.rows)
    yield Case(f"{title}, training", f"{name}, {epochs_of(settings.hope)}", runs, score)
    runs = {
        OURS: partial(trained[True].probabilities, inputs),
        "DGL loader": partial(stock.predict_by_layer, node_type),
        "DGL whole graph": partial(stock.predict_whole, node_type),
    }
    yield Case(f"{title}, inference", name, runs)


def on_links(name: str, whole: hx.Graph, relation_name: str) -> Case:
    """One epoch of R-GCN on the same number of true and false pairs, without validation."""
    settings, relation = _settings("rgcn", 1), find_relation(whole, relation_name)
    split = split_training(whole, relation, settings.split)
    graph, edges = split.training_graph(whole), int(np.sum(split.train.true))
    plan = plan_channels(graph, relation[::2], (), settings.channels)
    prepared = Prepared.of(
        graph, plan, fit_embeddings(graph, plan, settings.embeddings), split.train
    )
    stock = Stock(graph, plan.message_steps, prepared.embeddings, 32, settings.hope)

    def train(precision: str) -> None:
        """DGL draws false pairs and hides edges as it trains, so ours is timed doing that too."""
        split_training(whole, relation, settings.split, split.validation[:0]).training_graph(whole)
        train_link_model(prepared, split.validation[:0], settings.hope, 1, "cpu", precision)

    runs = {each: partial(train, each) for each in (OURS, REDUCED)}
    runs["DGL"] = partial(stock.fit_links, Step(relation), edges)
    return Case("R-GCN on links, training", f"{name}, {edges:,} edges", runs)
