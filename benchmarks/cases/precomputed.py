"""Training and inference with the precomputed backbones, and what HOPE's head costs."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import torch

from benchmarks.cases import Ready, node_tasks
from benchmarks.peers import plain
from benchmarks.race import OURS, REDUCED, Case
from hetero_experts.config import HopeSettings
from hetero_experts.learning.hope.classifier import Classifier
from hetero_experts.learning.hope.network import Network
from hetero_experts.learning.hope.node_training import train_classifier
from hetero_experts.workflow.presets import resolve_settings

PLAIN = "plain torch"
TITLES = {"sehgnn": "SeHGNN", "hgamlp": "HGAMLP", "nars": "NARS"}


def cases() -> Iterator[Case]:
    """This group."""
    for name, data, epochs in node_tasks():
        for backbone, title in TITLES.items():
            settings = resolve_settings({"hope": {"backbone": backbone, "epochs": epochs}})
            ready, hope = Ready.of(data, settings), settings.hope
            yield from train_and_infer(title, name, ready, hope)
            if backbone == "sehgnn":
                yield head_cost(name, ready, hope)
            if backbone != "nars" and epochs > 1:
                wide = hope.model_copy(update={"hidden_dim": 256, "epochs": 2})
                yield next(train_and_infer(f"{title} at width 256", name, ready, wide))


def ours(ready: Ready, settings: HopeSettings, precision: str, device: str = "cpu") -> Classifier:
    """The whole training stage, with its calibration."""
    settings = settings.model_copy(update={"voters": 0})
    return train_classifier(ready.prepared, ready.validation, settings, 1, device, precision)


def train_and_infer(
    title: str, name: str, ready: Ready, settings: HopeSettings, device: str = "cpu"
) -> Iterator[Case]:
    """Beside the same network in stock layers, whose channels are already in one tensor."""
    prepared, training = ready.prepared, ready.prepared.training
    inputs = prepared.inputs(prepared.plan.node_type, prepared.labels)
    x = inputs.take(np.arange(len(inputs))).to(device)
    rows, y, held_out = (
        torch.tensor(each, device=device)
        for each in (training.rows, training.indicators.argmax(1), ready.validation.rows)
    )

    def peer() -> Network:
        torch.manual_seed(1)
        network = Network(inputs.widths(settings), inputs.layout, len(training.classes), settings)
        return plain.fit(plain.plain(network).to(device), x, rows, y, held_out, settings)

    def score(model: Classifier | Network) -> float:
        is_ours = isinstance(model, Classifier)
        return ready.accuracy(model.probabilities(inputs) if is_ours else plain.predict(model, x))

    runs = {each: partial(ours, ready, settings, each, device) for each in (OURS, REDUCED)}
    yield Case(f"{title}, training", f"{name}, {epochs_of(settings)}", runs | {PLAIN: peer}, score)
    model = runs[OURS]()
    runs = {
        OURS: partial(model.probabilities, inputs),
        PLAIN: partial(plain.predict, plain.plain(model.network).eval(), x),
    }
    yield Case(f"{title}, inference", name, runs, ready.accuracy)


def head_cost(name: str, ready: Ready, settings: HopeSettings) -> Case:
    """Beside our own ``mlp`` head of the same size."""
    mlp = settings.model_copy(update={"head": "mlp"})
    runs = {}
    for precision in (OURS, REDUCED):
        runs[precision] = partial(ours, ready, settings, precision)
        runs[f"`mlp` head, {precision}"] = partial(ours, ready, mlp, precision)
    return Case("HOPE's head on SeHGNN", f"{name}, {epochs_of(settings)}", runs)


def epochs_of(settings: HopeSettings) -> str:
    """How long training is, in words."""
    return f"{settings.epochs} epoch{'s' * (settings.epochs > 1)}"
