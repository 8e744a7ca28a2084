"""Trains a backbone and a head on precomputed channels, and predicts with them."""

import copy
import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import torch
from torch import Tensor
from torch.nn import functional as F

from hetero_experts.config import HopeSettings
from hetero_experts.data.propagation import Channels
from hetero_experts.data.targets import Targets
from hetero_experts.learning.loop import Weights, load_weights, seeded, train, weights_of
from hetero_experts.learning.metrics import Rule, decide, f1_scores
from hetero_experts.learning.networks import Network, count_parameters
from hetero_experts.storage import storable

_INFERENCE_BATCH = 2048
# The most training nodes that set the channels' scales, and each epoch's routing cut-offs.
_REFERENCE_NODES, _ROUTING_NODES = 8192, 1024


@dataclass(frozen=True, eq=False)
class Inputs:
    """The feature and label channels of all target nodes."""

    features: Channels
    labels: Channels

    @property
    def widths(self) -> dict[str, int]:
        """The width of each channel, under the name of its view."""
        features = {path: array.shape[1] for path, array in self.features.items()}
        return features | {
            f"{path} (labels)": array.shape[1] for path, array in self.labels.items()
        }

    @property
    def paths(self) -> list[str]:
        """The meta-path of each view."""
        return [*self.features, *self.labels]

    def __len__(self) -> int:
        return len(next(iter(self.features.values())))

    def take(self, rows: np.ndarray) -> Tensor:
        """Some nodes' channels side by side, ``[rows, sum(widths)]``."""
        arrays = [*self.features.values(), *self.labels.values()]
        return torch.from_numpy(np.concatenate([array[rows] for array in arrays], axis=1))

    def batches(self, rows: np.ndarray) -> Iterator[Tensor]:
        """The same in batches; always at least one."""
        for start in range(0, max(len(rows), 1), _INFERENCE_BATCH):
            yield self.take(rows[start : start + _INFERENCE_BATCH])


@storable("classifier")
@dataclass(frozen=True, eq=False)
class Classifier:
    """A trained network.

    Attributes:
        settings: What it was built and trained with.
        widths: The width of each view's channel.
        classes: What its outputs stand for.
        rule: How many classes a node has.
        weights: Its parameters and buffers.
        history: Each epoch's losses and validation scores.
    """

    settings: HopeSettings
    widths: dict[str, int]
    classes: pd.Index
    rule: Rule
    weights: Weights
    history: pd.DataFrame

    @cached_property
    def network(self) -> Network:
        with seeded(0):
            network = Network(list(self.widths.values()), len(self.classes), self.settings)
        load_weights(network, self.weights)
        return network.eval().requires_grad_(False)

    @property
    def multilabel(self) -> bool:
        return self.rule != "one"

    @property
    def num_parameters(self) -> int:
        return count_parameters(self.network)

    def probabilities(self, inputs: Inputs, rows: np.ndarray) -> np.ndarray:
        """``[rows, classes]``."""
        return _probabilities(_logits(self.network, inputs, rows), self.multilabel)

    def contributions(self, inputs: Inputs, rows: np.ndarray) -> pd.DataFrame:
        """How far the log-odds of each node's likeliest class fall without each meta-path.

        A path is removed by giving the node the training nodes' mean on its channels.
        """
        paths = list(dict.fromkeys(inputs.paths))
        owners = np.repeat([paths.index(path) for path in inputs.paths], self.network.widths)
        parts = []
        for batch in inputs.batches(rows):
            logits = self.network(batch)
            likeliest = logits.argmax(1, keepdim=True)
            without = [
                self.network(
                    torch.where(torch.from_numpy(owners == index), self.network.mean, batch)
                )
                for index in range(len(paths))
            ]
            odds = [log_odds(each, likeliest, self.multilabel) for each in (logits, *without)]
            parts.append(odds[0] - torch.cat(odds[1:], dim=1))
        return pd.DataFrame(torch.cat(parts).numpy(), columns=paths)

    def summary(self) -> pd.DataFrame:
        parts = {
            self.settings.backbone: self.network.backbone,
            self.settings.head: self.network.head,
        }
        return pd.DataFrame(
            {"part": parts.keys(), "parameters": map(count_parameters, parts.values())}
        )


def train_classifier(
    inputs: Inputs, training: Targets, validation: Targets, settings: HopeSettings, seed: int
) -> Classifier:
    """Minimise equation 10, and keep the epoch with the lowest validation loss.

    Without validation labels, the training loss selects the epoch.
    """
    rule: Rule = "any" if training.allows_none else "at least one" if training.multilabel else "one"
    with seeded(seed):
        network = Network(list(inputs.widths.values()), len(training.classes), settings)
        reference = inputs.take(
            training.rows[torch.randperm(len(training.rows))[:_REFERENCE_NODES].numpy()]
        )
        network.observe(reference, standardise=settings.standardise)
        if training.multilabel:
            network.expect(torch.from_numpy(training.indicators.mean(0)))
        averaged = copy.deepcopy(network).eval().requires_grad_(False)
        optimiser = torch.optim.AdamW(
            network.parameters(),
            settings.learning_rate,
            weight_decay=settings.weight_decay,
            fused=True,
        )
        num_batches = math.ceil(len(training.rows) / settings.batch_size)

        def run_epoch() -> dict[str, float]:
            total = 0.0
            for batch in torch.randperm(len(training.rows)).tensor_split(num_batches):
                logits = network(inputs.take(training.rows[batch.numpy()]))
                truth = training.indicators[batch.numpy()]
                loss = _loss(logits, truth, training.multilabel, settings.label_smoothing)
                optimiser.zero_grad()
                (loss + network.head.penalty()).backward()
                optimiser.step()
                _move_towards(averaged, network, 1 - settings.averaging)
                total += loss.item() * len(batch)
            if averaged.head.routes:
                averaged.head.freeze_routing(averaged.views(reference[:_ROUTING_NODES]))
            return {"training_loss": total / len(training.rows)} | _validate(
                averaged, inputs, validation, rule
            )

        history = train(
            averaged,
            run_epoch,
            monitor="validation_loss" if len(validation.rows) else "training_loss",
            epochs=settings.epochs,
            patience=settings.patience,
            title=f"Training {settings.backbone} with the {settings.head} head",
        )
    weights = weights_of(averaged)
    return Classifier(settings, inputs.widths, training.classes, rule, weights, history)


def log_odds(logits: Tensor, chosen: Tensor, multilabel: bool) -> Tensor:
    """The log-odds of one ``[nodes, 1]`` class per node, from ``[nodes, classes]`` logits."""
    own = logits.gather(1, chosen)
    if multilabel or logits.shape[1] == 1:
        return own
    return own - logits.scatter(1, chosen, -math.inf).logsumexp(1, keepdim=True)


@torch.no_grad()
def _move_towards(averaged: Network, network: Network, share: float) -> None:
    for mean, parameter in zip(averaged.parameters(), network.parameters(), strict=True):
        mean.lerp_(parameter, share)


def _loss(logits: Tensor, indicators: np.ndarray, multilabel: bool, smoothing: float = 0) -> Tensor:
    truth = torch.from_numpy(indicators).to(logits.dtype)
    if multilabel:
        return F.binary_cross_entropy_with_logits(logits, truth.lerp(truth.mean(), smoothing))
    return F.cross_entropy(logits, truth, label_smoothing=smoothing)


def _logits(network: Network, inputs: Inputs, rows: np.ndarray) -> Tensor:
    return torch.cat([network(batch) for batch in inputs.batches(rows)])


def _probabilities(logits: Tensor, multilabel: bool) -> np.ndarray:
    return (logits.sigmoid() if multilabel else logits.softmax(1)).numpy()


def _validate(network: Network, inputs: Inputs, targets: Targets, rule: Rule) -> dict[str, float]:
    if not len(targets.rows):
        return {}
    logits = _logits(network, inputs, targets.rows)
    decisions = decide(_probabilities(logits, targets.multilabel), rule)
    scores = {"loss": _loss(logits, targets.indicators, targets.multilabel).item()}
    scores |= f1_scores(targets.indicators, decisions)
    return {f"validation_{name}": value for name, value in scores.items()}
