"""How every supervised network is trained: AdamW, averaged weights and early stopping."""

import copy
import math
from collections.abc import Callable, Iterable
from typing import TypeVar

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn

from hetero_experts.config import HopeSettings
from hetero_experts.learning.inputs import Inputs
from hetero_experts.learning.loop import train
from hetero_experts.learning.networks import Network

Model = TypeVar("Model", bound=nn.Module)

# The most training nodes that set the channels' scales, and each epoch's routing cut-offs.
_REFERENCE_NODES, _ROUTING_NODES = 8192, 1024


def optimise(
    model: Model,
    losses: Callable[[], Iterable[tuple[Tensor, Tensor]]],
    assess: Callable[[Model], dict[str, float]],
    settings: HopeSettings,
    *,
    validated: bool,
) -> tuple[Model, pd.DataFrame]:
    """Minimise equation 10, and keep the epoch with the lowest validation loss.

    Args:
        model: Its parameters are trained.
        losses: For each batch of one epoch, yields the task's loss and the heads' penalty.
        assess: Readies the averaged model for inference, and returns its validation scores.
        settings: Of the optimiser and of early stopping.
        validated: Without validation, the training loss selects the epoch.

    Returns:
        The averaged model at that epoch, and each epoch's measurements.
    """
    averaged = copy.deepcopy(model).eval().requires_grad_(False)
    optimiser = torch.optim.AdamW(
        model.parameters(), settings.learning_rate, weight_decay=settings.weight_decay, fused=True
    )

    def run_epoch() -> dict[str, float]:
        values = []
        for loss, penalty in losses():
            optimiser.zero_grad()
            (loss + penalty).backward()
            optimiser.step()
            _move_towards(averaged, model, 1 - settings.averaging)
            values.append(loss.item())
        for kept, buffer in zip(averaged.buffers(), model.buffers(), strict=True):
            kept.copy_(buffer)
        scores = {f"validation_{name}": value for name, value in assess(averaged).items()}
        return {"training_loss": sum(values) / len(values)} | scores

    history = train(
        averaged,
        run_epoch,
        monitor="validation_loss" if validated else "training_loss",
        epochs=settings.epochs,
        patience=settings.patience,
        title=f"Training {settings.backbone} with the {settings.head} head",
    )
    return averaged, history


def shuffled_batches(count: int, batch_size: int) -> list[np.ndarray]:
    """The numbers below ``count``, in random batches of about one size."""
    return np.array_split(torch.randperm(count).numpy(), math.ceil(count / batch_size))


def standardise(
    network: Network, inputs: Inputs, rows: np.ndarray, settings: HopeSettings
) -> np.ndarray:
    """Scale a new network's channels by some of the training nodes, and return fewer of them."""
    reference = rows[torch.randperm(len(rows))[:_REFERENCE_NODES].numpy()]
    channels = inputs.settled(network.eval(), reference).take(reference)
    network.train().observe(channels, standardise=settings.standardise)
    return reference[:_ROUTING_NODES]


def settle(network: Network, inputs: Inputs, reference: np.ndarray, rows: np.ndarray) -> Inputs:
    """Fix what followed the training batches by the reference nodes, and settle ``rows`` too."""
    inputs = inputs.settled(network, reference, rows)
    channels = inputs.take(reference)
    network.observe(channels, standardise=False)
    if network.head.routes:
        network.head.freeze_routing(network.views(channels))
    return inputs


@torch.no_grad()
def _move_towards(averaged: nn.Module, model: nn.Module, share: float) -> None:
    for mean, parameter in zip(averaged.parameters(), model.parameters(), strict=True):
        mean.lerp_(parameter, share)
