"""The one training loop, with early stopping, and the bridge between modules and stored arrays."""

import math
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn

from hetero_experts.errors import InputError
from hetero_experts.learning.checkpoints import Checkpoint, Part
from hetero_experts.learning.hardware import CPU
from hetero_experts.progress import notify, progress

Weights = dict[str, np.ndarray]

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


def train(
    model: nn.Module,
    run_epoch: Callable[[], dict[str, float]],
    *,
    monitor: str,
    epochs: int,
    patience: int,
    title: str,
    state: Sequence[Part] = (),
) -> pd.DataFrame:
    """Run epochs until ``monitor`` stops falling, and leave ``model`` as it was at its lowest.

    Args:
        model: The module whose best state is kept.
        run_epoch: Trains for one epoch and returns its measurements.
        monitor: The measurement that is to fall.
        epochs: The most epochs.
        patience: How many epochs may pass without a new lowest value.
        title: Shown beside the progress bar.
        state: All that ``run_epoch`` changes, if it is to be kept in checkpoints.

    Returns:
        The measurements, indexed by epoch from 1.
    """
    history: list[dict[str, float]] = []
    best, best_epoch, best_weights = math.inf, 0, weights_of(model)
    checkpoint = Checkpoint(state, next(model.parameters()).device)
    if notes := checkpoint.resume():
        history, best, best_epoch, best_weights = notes
        notify(f"{title} resumes after epoch {len(history)}, from its checkpoint.")
    with progress(title, epochs - len(history)) as advance:
        for epoch in range(len(history) + 1, epochs + 1):
            history.append(run_epoch())
            if not all(map(math.isfinite, history[-1].values())):
                raise InputError(
                    f"{title} diverged: the loss of epoch {epoch} is not finite. "
                    "Lower the learning rate."
                )
            value = history[-1][monitor]
            advance(f"{monitor.replace('_', ' ')} {value:.4f}")
            if value < best:
                best, best_epoch, best_weights = value, epoch, weights_of(model)
            elif epoch - best_epoch >= patience:
                break
            checkpoint.offer([history, best, best_epoch, best_weights])
    load_weights(model, best_weights)
    return pd.DataFrame(history, index=pd.RangeIndex(1, len(history) + 1, name="epoch"))


class BestOfTrials:
    """Early stopping for trials that are tuned side by side, each by its own loss.

    Args:
        parameters: Those that are tuned. With several trials, their first axis is the trial.
        num_trials: How many there are.
        patience: How many epochs a trial may go without improving.
        margin: How much lower a loss must be to count.
    """

    def __init__(
        self, parameters: Iterable[Tensor], num_trials: int, patience: int, margin: float = 0.0
    ) -> None:
        self._pairs = [(each.detach(), each.detach().clone()) for each in parameters]
        self._patience, self._margin = patience, margin
        self._waited = torch.zeros(num_trials, device=self._pairs[0][0].device)
        self.lowest = torch.full_like(self._waited, torch.inf)

    @property
    def running(self) -> Tensor:
        """Which trials have not stopped."""
        return self._waited < self._patience

    @torch.no_grad()
    def judge(self, losses: Tensor, setting: str) -> None:
        """Keep the parameters of the trials that improved. ``setting`` names the learning rate."""
        if not losses[self.running].isfinite().all():
            raise InputError(f"Tuning diverged. Lower {setting}.")
        improved = self.running & (losses < self.lowest - self._margin)
        self.lowest = losses.where(improved, self.lowest)
        self._waited = (self._waited + 1) * ~improved
        for now, kept in self._pairs:
            torch.where(improved.view(-1, *[1] * (kept.ndim - 1)), now, kept, out=kept)

    def restore(self) -> None:
        """Put every trial back as it was at its lowest loss."""
        for now, kept in self._pairs:
            now.copy_(kept)


def weights_of(model: nn.Module) -> Weights:
    """Copy a module's parameters and buffers into arrays."""
    return {name: tensor.cpu().numpy().copy() for name, tensor in model.state_dict().items()}


def load_weights(model: nn.Module, weights: Mapping[str, np.ndarray]) -> None:
    """Copy arrays into a module's parameters and buffers."""
    model.load_state_dict({name: torch.from_numpy(array) for name, array in weights.items()})
