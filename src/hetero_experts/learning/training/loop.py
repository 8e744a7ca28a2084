"""The training loops, with early stopping: one for a model, and one for a batch of trials."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import pandas as pd
import torch
from torch import Tensor, nn
from torch.optim import Optimizer

from hetero_experts.errors import InputError
from hetero_experts.learning.training.checkpoints import Checkpoint
from hetero_experts.learning.training.weights import load_weights, weights_of
from hetero_experts.progress import notify, progress

Batch = tuple[Tensor, Mapping[str, Tensor]]
"""The loss to minimise, and what is to be recorded of it."""


def step(optimiser: Optimizer, loss: Tensor) -> None:
    """Move the parameters against the loss's gradient."""
    optimiser.zero_grad()
    loss.backward()
    optimiser.step()


def train(
    model: nn.Module,
    optimiser: Optimizer,
    batches: Callable[[], Iterable[Batch]],
    *,
    assess: Callable[[], dict[str, float]] = dict,
    monitor: str = "loss",
    epochs: int,
    patience: int,
    title: str,
    checkpointed: Sequence[nn.Module] = (),
) -> pd.DataFrame:
    """Run epochs until ``monitor`` stops falling, and leave ``model`` as it was after the best.

    Args:
        model: The module whose best state is kept.
        optimiser: Takes a step on each batch.
        batches: Yields those of one epoch, each once the step on the last has been taken.
        assess: Returns further measurements at the end of an epoch.
        monitor: The measurement that is to fall.
        epochs: The most epochs.
        patience: How many epochs may pass without a new lowest value.
        title: Shown beside the progress bar.
        checkpointed: All that an epoch changes beside the optimiser, if it can be resumed.

    Returns:
        The batches' mean measurements and those of ``assess``, indexed by epoch from 1.
    """
    history: list[dict[str, float]] = []
    best, best_epoch, best_weights = math.inf, 0, weights_of(model)
    device = next(model.parameters()).device
    checkpoint = Checkpoint([*checkpointed, optimiser] if checkpointed else (), device)
    if notes := checkpoint.resume():
        history, best, best_epoch, best_weights = notes
        notify(f"{title} resumes after epoch {len(history)}, from its checkpoint.")
    with progress(title, epochs - len(history)) as advance:
        for epoch in range(len(history) + 1, epochs + 1):
            record: dict[str, float] = {}
            for measure in (lambda: _run_epoch(optimiser, batches()), assess):
                record |= measure()
                if not all(map(math.isfinite, record.values())):
                    raise InputError(
                        f"{title} diverged: the loss of epoch {epoch} is not finite. "
                        "Lower the learning rate."
                    )
            history.append(record)
            advance(f"{monitor.replace('_', ' ')} {record[monitor]:.4f}")
            if record[monitor] < best:
                best, best_epoch, best_weights = record[monitor], epoch, weights_of(model)
            elif epoch - best_epoch >= patience:
                break
            checkpoint.offer([history, best, best_epoch, best_weights])
    load_weights(model, best_weights)
    return by_epoch(history)


def train_trials(
    optimiser: Optimizer,
    losses: Callable[[], tuple[Tensor, Tensor | float]],
    *,
    passes: int,
    patience: int,
    margin: float = 0.0,
    setting: str,
    advance: Callable[[str], None] | None = None,
) -> Tensor:
    """Tune trials side by side, and leave each as it was at its own lowest loss.

    Args:
        optimiser: One that treats every number separately, as Adam does, so that trials do not
            affect each other. With several trials, its parameters' first axis is the trial.
        losses: Returns the ``[trials]`` losses, and a penalty that decides no stopping.
        passes: The most calls of it. The last only judges the step before.
        patience: How many passes a trial may go without improving.
        margin: How much lower a loss must be to count.
        setting: The name of the learning rate.
        advance: Shows progress.

    Returns:
        The ``[passes, trials]`` losses, which are NaN once a trial has stopped.
    """
    parameters = [each.detach() for group in optimiser.param_groups for each in group["params"]]
    kept, history = [each.clone() for each in parameters], []
    lowest, waited = parameters[0].new_tensor(torch.inf), parameters[0].new_tensor(0)
    for number in range(1, passes + 1):
        each, penalty = losses()
        values, running = each.detach(), (waited < patience).expand_as(each)
        if not values[running].isfinite().all():
            raise InputError(f"Tuning diverged: a loss is not finite. Lower {setting}.")
        improved = running & (values < lowest - margin)
        lowest, waited = values.where(improved, lowest), (waited + 1) * ~improved
        for now, best in zip(parameters, kept, strict=True):
            torch.where(improved.view(-1, *[1] * (best.ndim - 1)), now, best, out=best)
        history.append(values.where(running, torch.nan))
        if advance:
            advance(f"loss {lowest.mean():.4f}")
        if number == passes or (waited >= patience).all():
            break
        step(optimiser, each.sum() + penalty)
    for now, best in zip(parameters, kept, strict=True):
        now.copy_(best)
    return torch.stack(history)


def by_epoch(records: Any) -> pd.DataFrame:
    """A table of measurements, indexed by epoch from 1."""
    table = pd.DataFrame(records)
    return table.set_axis(pd.RangeIndex(1, len(table) + 1, name="epoch"))


def _run_epoch(optimiser: Optimizer, batches: Iterable[Batch]) -> dict[str, float]:
    values: dict[str, list[Tensor]] = {}
    for loss, measurements in batches:
        step(optimiser, loss)
        for name, value in measurements.items():
            values.setdefault(name, []).append(value.detach())
    return {name: torch.stack(each).mean().item() for name, each in values.items()}
