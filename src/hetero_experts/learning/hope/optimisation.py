"""How every supervised network is trained: AdamW, averaged weights and early stopping."""

import copy
import math
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn
from torch.optim.swa_utils import get_ema_multi_avg_fn

from hetero_experts.config import HopeSettings
from hetero_experts.errors import InputError
from hetero_experts.learning.hope.network import Network
from hetero_experts.learning.training.hardware import CPU, Hardware
from hetero_experts.learning.training.loop import Batch, train

Model = TypeVar("Model", bound=nn.Module)

# A narrower network spends its time outside the products, and bfloat16 saves next to nothing.
_REDUCED_FROM = 128


def optimise(
    model: Model,
    losses: Callable[[], Iterable[tuple[Tensor, Tensor]]],
    assess: Callable[[Model], dict[str, float]],
    settings: HopeSettings,
    hardware: Hardware,
    *,
    validated: bool,
) -> tuple[Model, pd.DataFrame]:
    """Minimise equation 10, and keep the epoch with the lowest validation loss.

    Args:
        model: Its parameters are trained.
        losses: For each batch of one epoch, yields the task's loss and the heads' penalty.
        assess: Returns the averaged model's validation scores. Its heads route batch by batch.
        settings: Of the optimiser and of early stopping.
        hardware: Where the model goes meanwhile.
        validated: Without validation, the training loss selects the epoch.

    Returns:
        The averaged model at that epoch, in float32 on the CPU, and each epoch's measurements.
    """
    averaged = copy.deepcopy(_move(model, hardware)).eval().requires_grad_(False)
    for network in _networks(averaged):
        network.head.training = True  # and not its dropout
    means, parameters = list(averaged.parameters()), list(model.parameters())
    optimiser = torch.optim.AdamW(
        parameters, settings.learning_rate, weight_decay=settings.weight_decay, fused=True
    )
    average = get_ema_multi_avg_fn(settings.averaging)

    def batches() -> Iterator[Batch]:
        for loss, penalty in losses():
            yield loss + penalty, {"training_loss": loss}
            average(means, parameters, None)
        for kept, buffer in zip(averaged.buffers(), model.buffers(), strict=True):
            kept.copy_(buffer)

    def validate() -> dict[str, float]:
        return {f"validation_{name}": value for name, value in assess(averaged).items()}

    history = train(
        averaged,
        optimiser,
        batches,
        assess=validate if validated else dict,
        monitor="validation_loss" if validated else "training_loss",
        epochs=settings.epochs,
        patience=settings.patience,
        title=f"Training {settings.backbone} with the {settings.head} head",
        checkpointed=[model, averaged],
    )
    return _move(averaged, Hardware(CPU)).eval(), history


def shuffled_batches(count: int, batch_size: int) -> list[np.ndarray]:
    """The numbers below ``count``, in random batches of about one size."""
    return np.array_split(torch.randperm(count).numpy(), math.ceil(count / batch_size))


def hardware_for(settings: HopeSettings, device: str, precision: str) -> Hardware:
    """A sampled backbone stays with its sampler, on the CPU."""
    if Network.num_hops(settings) and device == "cuda":
        raise InputError(f"{settings.backbone} trains on the CPU only. Use device=auto.")
    if precision == "auto" and settings.hidden_dim < _REDUCED_FROM:
        precision = "float32"
    return Hardware.choose("cpu" if Network.num_hops(settings) else device, precision)


def _networks(model: nn.Module) -> list[Network]:
    return [each for each in model.modules() if isinstance(each, Network)]


def _move(model: Model, hardware: Hardware) -> Model:
    for network in _networks(model):
        network.in_bfloat16 = hardware.bfloat16
    return model.to(hardware.device)
