"""Trains a backbone and a head to classify nodes, and predicts with them."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd
import torch
from scipy import special
from torch import Tensor
from torch.nn import functional as F

from hetero_experts.config import HopeSettings
from hetero_experts.data.propagation import propagate_labels
from hetero_experts.data.targets import Targets
from hetero_experts.learning import nearest
from hetero_experts.learning.ablation import without_each_path
from hetero_experts.learning.calibration import Calibration
from hetero_experts.learning.examples import Examples
from hetero_experts.learning.inputs import Inputs, Prepared
from hetero_experts.learning.loop import Weights, load_weights, seeded, weights_of
from hetero_experts.learning.metrics import Rule, choose_thresholds, decide, f1_scores
from hetero_experts.learning.networks import Layout, Network, count_parameters
from hetero_experts.learning.optimisation import optimise, settle, shuffled_batches, standardise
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
        with seeded(0):
            network = Network(self.widths, self.layout, len(self.classes), self.settings)
        load_weights(network, self.weights)
        return network.eval().requires_grad_(False)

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
        return _probabilities(
            self._logits(inputs, rows) + self._votes(inputs, rows), self.multilabel
        )

    def contributions(self, inputs: Inputs, rows: np.ndarray) -> pd.DataFrame:
        """How far the log-odds of each node's likeliest class fall without each meta-path."""
        logits, votes = self._logits(inputs, rows), self._votes(inputs, rows)
        likeliest = (logits + votes).argmax(1, keepdim=True)

        def odds(logits: Tensor) -> np.ndarray:
            return log_odds(logits, likeliest, self.multilabel)[:, 0].numpy()

        without = {
            name: odds(
                self._logits(cut.inputs(inputs.node_type, inputs.labels), rows, name) + votes
            )
            for name, cut in without_each_path(inputs.prepared, Network.num_hops(self.settings))
        }
        if self.vote:
            without[nearest.NAME] = odds(logits)
        return pd.DataFrame(without).rsub(odds(logits + votes), axis=0)

    def summary(self) -> pd.DataFrame:
        return self.network.summary()

    def _logits(self, inputs: Inputs, rows: np.ndarray, without: str | None = None) -> Tensor:
        network = self.network
        return self.calibration.scale * inputs.settled(network, rows).outputs(
            network, rows, without
        )

    def _votes(self, inputs: Inputs, rows: np.ndarray) -> Tensor | float:
        prepared = inputs.prepared
        assert isinstance(prepared.training, Targets)
        return self.vote.logits(prepared.measures, prepared.training, rows) if self.vote else 0.0


def train_classifier(
    prepared: Prepared, validation: Targets, settings: HopeSettings, seed: int
) -> Classifier:
    """Train one network or, in self-training, several that each teach the next."""
    training = prepared.training
    assert isinstance(training, Targets)
    labelled = Examples(training.rows, training.indicators, np.ones(len(training.rows)))
    inputs = _inputs(prepared, None)
    with seeded(seed):
        classifier = _train_stage(inputs, labelled, training, validation, settings)
        for _ in range(1, settings.stages):
            guesses = classifier.probabilities(inputs)
            examples = labelled.with_pseudo_labels(guesses, classifier.rule, settings)
            inputs = _inputs(prepared, guesses)
            student = _train_stage(inputs, examples, training, validation, settings)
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
) -> Classifier:
    multilabel, widths = training.multilabel, inputs.widths(settings)
    rule: Rule = "any" if training.allows_none else "at least one" if multilabel else "one"
    network = Network(widths, inputs.layout, len(training.classes), settings)
    reference = standardise(network, inputs, training.rows, settings)
    frequencies = torch.from_numpy(training.indicators.mean(0, dtype=np.float32))
    if multilabel:
        network.expect(frequencies)
    weights = torch.from_numpy(examples.weights).float()

    def losses() -> Iterator[tuple[Tensor, Tensor]]:
        for batch in shuffled_batches(len(examples.rows), settings.batch_size):
            logits = network(inputs.sample(network, examples.rows[batch]))
            truth = torch.from_numpy(examples.indicators[batch]).float()
            blur = frequencies if multilabel else torch.tensor(1 / len(frequencies))
            each = _losses(logits, truth.lerp(blur, settings.label_smoothing), multilabel)
            yield (weights[batch] * each).mean(), network.head.penalty()

    def assess(averaged: Network) -> dict[str, float]:
        settled = settle(averaged, inputs, reference, validation.rows)
        if not len(validation.rows):
            return {}
        logits, truth = settled.outputs(averaged, validation.rows), validation.indicators
        loss = _losses(logits, torch.from_numpy(truth).float(), multilabel).mean().item()
        return {"loss": loss} | f1_scores(truth, decide(_probabilities(logits, multilabel), rule))

    best, history = optimise(network, losses, assess, settings, validated=len(validation.rows) > 0)
    classes = training.classes
    return Classifier(settings, widths, classes, rule, weights_of(best), history, inputs.layout)


def _calibrate(
    classifier: Classifier, inputs: Inputs, training: Targets, validation: Targets
) -> Classifier:
    """Fit to the validation labels all that follows the network."""
    network, settings, truth = classifier.network, classifier.settings, validation.indicators
    if not len(truth):
        return classifier
    logits = inputs.settled(network, validation.rows).outputs(network, validation.rows)
    measures = inputs.prepared.measures
    if voted := nearest.fit_vote(measures, training, validation, logits, settings.voters):
        return replace(classifier, vote=voted[0], calibration=voted[1])
    calibration = Calibration.fit(logits, truth, independent=training.multilabel)
    if training.multilabel and settings.tune_thresholds:
        frequencies = training.indicators.mean(0)
        chosen = choose_thresholds(truth, logits.sigmoid().numpy(), frequencies, classifier.rule)
        thresholds = special.expit(calibration.scale * special.logit(chosen))
        classifier = replace(classifier, thresholds=thresholds)
    return replace(classifier, calibration=calibration)


def _losses(logits: Tensor, truth: Tensor, multilabel: bool) -> Tensor:
    """Each node's cross-entropy."""
    if multilabel:
        return F.binary_cross_entropy_with_logits(logits, truth, reduction="none").mean(1)
    return F.cross_entropy(logits, truth, reduction="none")


def _probabilities(logits: Tensor, multilabel: bool) -> np.ndarray:
    return (logits.sigmoid() if multilabel else logits.softmax(1)).numpy()
