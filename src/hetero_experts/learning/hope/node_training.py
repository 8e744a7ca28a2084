"""Trains a backbone and a head to classify nodes."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import torch
from scipy import special
from torch import Tensor
from torch.nn import functional as F

from hetero_experts.config import HopeSettings
from hetero_experts.data.tasks.targets import Targets
from hetero_experts.learning.hope import nearest
from hetero_experts.learning.hope.classifier import Classifier, node_inputs, to_probabilities
from hetero_experts.learning.hope.inputs import Inputs, Prepared
from hetero_experts.learning.hope.isolated import fit_regression
from hetero_experts.learning.hope.network import Network
from hetero_experts.learning.hope.optimisation import hardware_for, optimise, shuffled_batches
from hetero_experts.learning.hope.pseudo_labels import Examples
from hetero_experts.learning.hope.statistics import freeze_statistics, standardise
from hetero_experts.learning.metrics.calibration import Calibration
from hetero_experts.learning.metrics.classification import (
    Rule,
    choose_thresholds,
    decide,
    f1_scores,
)
from hetero_experts.learning.training.hardware import Hardware
from hetero_experts.learning.training.weights import seeded, weights_of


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
    inputs = node_inputs(prepared, None)
    hardware = hardware_for(settings, device, precision)
    with seeded(seed, hardware.device):
        classifier = _train_stage(inputs, labelled, training, validation, settings, hardware)
        for _ in range(1, settings.stages):
            guesses = classifier.probabilities(inputs)
            examples = labelled.with_pseudo_labels(guesses, classifier.rule, settings)
            inputs = node_inputs(prepared, guesses)
            student = _train_stage(inputs, examples, training, validation, settings, hardware)
            classifier = replace(student, teacher=classifier)
        classifier = _calibrate(classifier, inputs, training, validation)
    return replace(classifier, regression=fit_regression(prepared, training))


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
        return {"loss": loss} | f1_scores(truth, decide(to_probabilities(logits, multilabel), rule))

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
