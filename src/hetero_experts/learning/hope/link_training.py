"""Trains a backbone and a head to predict links."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from hetero_experts.config import HopeSettings
from hetero_experts.data.tasks.pairs import Pairs
from hetero_experts.learning.hope.inputs import Inputs, Prepared, side_by_side
from hetero_experts.learning.hope.link_model import (
    LinkModel,
    Scorer,
    gather_ends,
    rows_of_towers,
    tower_inputs,
)
from hetero_experts.learning.hope.link_network import LinkNetwork, Tower
from hetero_experts.learning.hope.optimisation import hardware_for, optimise, shuffled_batches
from hetero_experts.learning.hope.statistics import freeze_statistics, standardise
from hetero_experts.learning.metrics.calibration import Calibration
from hetero_experts.learning.metrics.links import area_under_curve
from hetero_experts.learning.training.weights import seeded, weights_of


def train_link_model(
    prepared: Prepared,
    validation: Pairs,
    settings: HopeSettings,
    seed: int,
    device: str,
    precision: str,
) -> LinkModel:
    """Learn to tell the training edges from as many false pairs, which change each epoch."""
    training, hardware = prepared.training, hardware_for(settings, device, precision)
    inputs = [each.held_on(hardware) for each in tower_inputs(prepared)]
    assert isinstance(training, Pairs)
    towers = [Tower(each.widths(settings), each.layout) for each in inputs]
    true, false = np.flatnonzero(training.true), np.flatnonzero(~training.true)
    walks = side_by_side(prepared.labels, np.arange(len(training)))
    held_rows = _rows_by_tower(validation, len(inputs))
    held_walks = prepared.walks(validation)

    def losses() -> Iterator[tuple[Tensor, Tensor]]:
        drawn = false[torch.randperm(len(false))[: len(true)].numpy()]
        chosen = np.concatenate([true, drawn])
        for batch in shuffled_batches(len(chosen), settings.pair_batch_size):
            pairs = training[chosen[batch]]
            rows = _rows_by_tower(pairs, len(inputs))
            ends = zip(inputs, network.towers, rows, strict=True)
            vectors = [tower(each.sample(tower, own)) for each, tower, own in ends]
            logits = network(*gather_ends(vectors, rows, pairs), walks[chosen[batch]])
            yield _loss(logits, pairs), network.penalty()

    def assess(averaged: LinkNetwork) -> dict[str, float]:
        settled = list(map(Inputs.with_hops, inputs, averaged.towers, held_rows))
        logits = Scorer(averaged, settled, held_rows).logits(validation, held_walks)
        loss = _loss(logits, validation).item()
        return {"loss": loss, "auc": area_under_curve(validation, logits.numpy())}

    with seeded(seed, hardware.device):
        network = LinkNetwork(towers, walks.shape[1], settings)
        network.fit_scaler(walks)
        ends = zip(network.towers, inputs, _rows_by_tower(training, len(inputs)), strict=True)
        references = [standardise(tower, each, rows, settings) for tower, each, rows in ends]
        validated = bool(validation.true.any() and not validation.true.all())
        best, history = optimise(network, losses, assess, settings, hardware, validated=validated)
        for tower, each, reference in zip(best.towers, inputs, references, strict=True):
            freeze_statistics(tower, each, reference)
    model = LinkModel(settings, towers, walks.shape[1], weights_of(best), history)
    if not validated:
        return model
    logits = model.scorer(prepared, validation.sources, validation.targets).logits(
        validation, held_walks
    )
    calibration = Calibration.fit(logits[:, None], validation.true[:, None], independent=True)
    return replace(model, calibration=calibration)


def _rows_by_tower(pairs: Pairs, num_towers: int) -> list[np.ndarray]:
    return rows_of_towers([pairs.sources, pairs.targets], num_towers)


def _loss(logits: Tensor, pairs: Pairs) -> Tensor:
    return F.binary_cross_entropy_with_logits(logits, torch.from_numpy(pairs.true).to(logits))
