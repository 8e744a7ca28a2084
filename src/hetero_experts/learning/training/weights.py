"""Seeds a module's weights, and carries them to and from stored arrays."""

import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import TypeVar

import numpy as np
import torch
from torch import nn

from hetero_experts.learning.training.hardware import CPU

Weights = dict[str, np.ndarray]
Module = TypeVar("Module", bound=nn.Module)

_RANDOMNESS = threading.RLock()


@contextmanager
def seeded(seed: int, device: torch.device = CPU) -> Iterator[None]:
    """Seed torch for one block, without disturbing the caller's generator or another thread's."""
    gpus = [] if device == CPU else [torch.cuda.current_device()]
    with _RANDOMNESS, torch.random.fork_rng(devices=gpus):
        torch.default_generator.manual_seed(seed)
        if gpus:
            torch.cuda.manual_seed(seed)
        yield


def weights_of(model: nn.Module) -> Weights:
    """Copy a module's parameters and buffers into arrays."""
    return {name: tensor.cpu().numpy().copy() for name, tensor in model.state_dict().items()}


def load_weights(model: nn.Module, weights: Mapping[str, np.ndarray]) -> None:
    """Copy arrays into a module's parameters and buffers."""
    model.load_state_dict({name: torch.from_numpy(array) for name, array in weights.items()})


def restore(build: Callable[[], Module], weights: Mapping[str, np.ndarray]) -> Module:
    """Build a module with these weights, frozen and in evaluation mode."""
    with seeded(0):
        model = build()
    load_weights(model, weights)
    return model.eval().requires_grad_(False)
