"""Trains a backbone and a head to classify nodes, and predicts with them."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain, repeat

import numpy as np
import pandas as pd
import torch
from scipy import special
from torch import Tensor
from torch.nn import functional as F

from hetero_experts.config import HopeSettings
from hetero_experts.data.channels.propagation import propagate_labels
from hetero_experts.data.tasks.targets import Targets
from hetero_experts.learning.hope import nearest
from hetero_experts.learning.hope.inputs import INFERENCE_BATCH, Inputs, Prepared
from hetero_experts.learning.hope.networks import Layout, Network, count_parameters
from hetero_experts.learning.hope.occlusion import without_each_path
from hetero_experts.learning.hope.optimisation import (
    freeze_statistics,
    hardware_for,
    optimise,
    shuffled_batches,
    standardise,
)
from hetero_experts.learning.hope.pseudo_labels import Examples
from hetero_experts.learning.metrics.calibration import Calibration
from hetero_experts.learning.metrics.classification import (
    Rule,
    choose_thresholds,
    decide,
    f1_scores,
)
from hetero_experts.learning.training.hardware import Hardware
from hetero_experts.learning.training.weights import Weights, restore, seeded, weights_of
from hetero_experts.storage import storable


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
        layout: What its channels are.
        thresholds: With several labels, the probability above which each class is predicted.
        teacher: In self-training, the stage before, whose predictions it reads as labels.
        calibration: The factor on the network's logits.
        vote: What the nearest labelled nodes add to them, where that helps.
    """

    settings: HopeSettings
    widths: dict[str, int]
    classes: pd.Index
    rule: Rule
    weights: Weights
    history: pd.DataFrame
    layout: Layout = field(default_factory=Layout)
    thresholds: np.ndarray | float = 0.5
    teacher: "Classifier | None" = None
    calibration: Calibration = field(default_factory=Calibration)
    vote: nearest.Vote | None = None

    @cached_property
    def network(self) -> Network:
        sizes = self.widths, self.layout, len(self.classes)
        return restore(lambda: Network(*sizes, self.settings), self.weights)

    @property
    def multilabel(self) -> bool:
        return self.rule != "one"

    @property
    def num_parameters(self) -> int:
        return count_parameters(self.network)

    def inputs(self, prepared: Prepared) -> Inputs:
        """The channels that the methods below take. They pass through every earlier stage."""
        teacher = self.teacher
        if teacher is None or not prepared.labels:
            return _inputs(prepared, None)
        return _inputs(prepared, teacher.probabilities(teacher.inputs(prepared)))

    def probabilities(self, inputs: Inputs, rows: np.ndarray | None = None) -> np.ndarray:
        """``[rows, classes]``, by default for all nodes."""
        rows = np.arange(len(inputs)) if rows is None else rows
        logits = self.logits(inputs, rows)
        for batch in logits.split(INFERENCE_BATCH):  # in place: there may be gigabytes of them
            batch.numpy()[:] = _probabilities(batch, self.multilabel)
        return logits.numpy()

    def logits(self, inputs: Inputs, rows: np.ndarray) -> Tensor:
        """``[rows, classes]``."""
        return self._logits(inputs.with_hops(self.network, rows), rows)

    def contributions(
        self, inputs: Inputs, rows: np.ndarray, by_view: bool = False
    ) -> pd.DataFrame:
        """How far the log-odds of each node's likeliest class fall without each meta-path.

        Going ``by_view``, such as a subgraph or a hop, needs no further pass over the graph.
        """
        prepared, settled = inputs.prepared, inputs.with_hops(self.network, rows)
        whole = self._logits(settled, rows)
        likeliest = whole.argmax(1, keepdim=True)

        def fall(name: str, cut: Prepared) -> np.ndarray:
            rest = settled
            if cut is not prepared:
                rest = cut.inputs(inputs.node_type, inputs.labels).with_hops(self.network, rows)
            both = whole, self._logits(rest, rows, name)
            before, after = (log_odds(each, likeliest, self.multilabel) for each in both)
            return (before - after)[:, 0].numpy()

        views = zip(dict.fromkeys(settled.paths), repeat(prepared))
        cuts = views if by_view else without_each_path(prepared, Network.num_hops(self.settings))
        vote = [(nearest.NAME, prepared)] * (self.vote is not None)
        return pd.DataFrame({name: fall(name, cut) for name, cut in chain(cuts, vote)})

    def _logits(self, settled: Inputs, rows: np.ndarray, without: str | None = None) -> Tensor:
        logits = settled.outputs(self.network, rows, without).mul_(self.calibration.scale)
        if self.vote is None or without == nearest.NAME:
            return logits
        return self.vote.apply(logits, settled.prepared.measures.iloc[rows])

    def summary(self) -> pd.DataFrame:
        return self.network.summary()


def train_classifier(
    prepared: Prepared,
    validation: Targets,
    settings: HopeSettings,
    seed: int,
    device: str,
    precision: str,
) -> Classifier:
    """Train one network or, in self-training, several that each teach the next."""
    training = prepared.training
    assert isinstance(training, Targets)
    labelled = Examples(training.rows, training.indicators, np.ones(len(training.rows)))
    inputs = _inputs(prepared, None)
    hardware = hardware_for(settings, device, precision)
    with seeded(seed, hardware.device):
        classifier = _train_stage(inputs, labelled, training, validation, settings, hardware)
        for _ in range(1, settings.stages):
            guesses = classifier.probabilities(inputs)
            examples = labelled.with_pseudo_labels(guesses, classifier.rule, settings)
            inputs = _inputs(prepared, guesses)
            student = _train_stage(inputs, examples, training, validation, settings, hardware)
            classifier = replace(student, teacher=classifier)
        return _calibrate(classifier, inputs, training, validation)


def log_odds(logits: Tensor, chosen: Tensor, multilabel: bool) -> Tensor:
    """The log-odds of one ``[nodes, 1]`` class per node, from ``[nodes, classes]`` logits."""
    own = logits.gather(1, chosen)
    if multilabel or logits.shape[1] == 1:
        return own
    return own - logits.scatter(1, chosen, -math.inf).logsumexp(1, keepdim=True)


def _inputs(prepared: Prepared, guesses: np.ndarray | None) -> Inputs:
    plan, labels = prepared.plan, prepared.labels
    if guesses is not None:
        assert isinstance(prepared.training, Targets)
        labels = propagate_labels(plan, prepared.operators, prepared.training, guesses)
    return prepared.inputs(plan.node_type, labels)


def _train_stage(
    inputs: Inputs,
    examples: Examples,
    training: Targets,
    validation: Targets,
    settings: HopeSettings,
    hardware: Hardware,
) -> Classifier:
    multilabel, widths = training.multilabel, inputs.widths(settings)
    inputs = inputs.held_on(hardware)
    rule: Rule = "any" if training.allows_none else "at least one" if multilabel else "one"
    network = Network(widths, inputs.layout, len(training.classes), settings)
    reference = standardise(network, inputs, training.rows, settings)
    frequencies = torch.from_numpy(training.indicators.mean(0, dtype=np.float32))
    if multilabel:
        network.init_prior_bias(frequencies)
    blur = (frequencies if multilabel else torch.tensor(1 / len(frequencies))).to(hardware.device)

    def losses() -> Iterator[tuple[Tensor, Tensor]]:
        for batch in shuffled_batches(len(examples.rows), settings.batch_size):
            logits = network(inputs.sample(network, examples.rows[batch]))
            truth = torch.from_numpy(examples.indicators[batch]).to(logits)
            each = _losses(logits, truth.lerp(blur, settings.label_smoothing), multilabel)
            yield (
                (torch.from_numpy(examples.weights[batch]).to(each) * each).mean(),
                network.head.penalty(),
            )

    def assess(averaged: Network) -> dict[str, float]:
        settled, truth = inputs.with_hops(averaged, validation.rows), validation.indicators
        logits = settled.outputs(averaged, validation.rows).cpu()
        loss = _losses(logits, torch.from_numpy(truth).float(), multilabel).mean().item()
        return {"loss": loss} | f1_scores(truth, decide(_probabilities(logits, multilabel), rule))

    best, history = optimise(
        network, losses, assess, settings, hardware, validated=len(validation.rows) > 0
    )
    freeze_statistics(best, inputs, reference)
    classes = training.classes
    return Classifier(settings, widths, classes, rule, weights_of(best), history, inputs.layout)


def _calibrate(
    classifier: Classifier, inputs: Inputs, training: Targets, validation: Targets
) -> Classifier:
    """Fit to the validation labels all that follows the network."""
    settings, truth = classifier.settings, validation.indicators
    if not len(truth):
        return classifier
    logits, thresholds = classifier.logits(inputs, validation.rows), classifier.thresholds
    calibration = Calibration.fit(logits, truth, independent=training.multilabel)
    if training.multilabel and settings.tune_thresholds:
        frequencies = training.indicators.mean(0)
        chosen = choose_thresholds(truth, logits.sigmoid().numpy(), frequencies, classifier.rule)
        thresholds = special.expit(calibration.scale * special.logit(chosen))
    measures, logits = inputs.prepared.measures, calibration.scale * logits
    vote = nearest.fit_vote(measures, training, validation, logits, settings.voters)
    return replace(classifier, thresholds=thresholds, calibration=calibration, vote=vote)


def _losses(logits: Tensor, truth: Tensor, multilabel: bool) -> Tensor:
    """Each node's cross-entropy."""
    if multilabel:
        return F.binary_cross_entropy_with_logits(logits, truth, reduction="none").mean(1)
    return F.cross_entropy(logits, truth, reduction="none")


def _probabilities(logits: Tensor, multilabel: bool) -> np.ndarray:
    return (logits.sigmoid() if multilabel else logits.softmax(1)).numpy()
