"""Tunes a baseline on each trial's shots, and the linear probe."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from hetero_experts.learning.training.loop import train_trials
from hetero_experts.nn.baselines.layers import TrialClassifier


class Schedule(NamedTuple):
    """Adam's settings, and how many epochs may pass in all and without a lower loss."""

    learning_rate: float
    epochs: int = 500
    patience: int = 20
    weight_decay: float = 0.0

    def override(self, epochs: int | None, learning_rate: float | None) -> "Schedule":
        """Take the values that are given."""
        return self._replace(
            epochs=self.epochs if epochs is None else epochs,
            learning_rate=self.learning_rate if learning_rate is None else learning_rate,
        )


class Trials(NamedTuple):
    """The ``[trials, shots]`` rows and class codes of the trials that are tuned together."""

    rows: Tensor
    codes: Tensor
    classes: int


class Fit(NamedTuple):
    """One pass over the shots.

    Attributes:
        logits: ``[trials, shots, classes]``.
        prior: ``[trials]``, added to the sum of the shots' cross-entropies.
        penalty: Further losses, which are minimised but do not decide when to stop.
    """

    logits: Tensor
    prior: Tensor | float = 0.0
    penalty: Tensor | float = 0.0


class Tuner(nn.Module, ABC):
    """What is tuned. With several trials, the first axis of every parameter is the trial.

    Parameters that need no gradient, such as those of a frozen encoder, are left alone.
    """

    @abstractmethod
    def forward(self) -> Fit:
        """Classify the shots."""

    @abstractmethod
    def predict(self) -> Tensor:
        """Return the ``[trials, nodes, classes]`` logits."""

    @property
    def tuned(self) -> list[nn.Parameter]:
        return [parameter for parameter in self.parameters() if parameter.requires_grad]

    def groups(self, schedule: Schedule) -> list[dict[str, Any]]:
        """Adam's groups of parameters."""
        return [{"params": self.tuned}]


MakeTuner = Callable[[Trials], Tuner]


class Probe(Tuner):
    """A linear classifier for each trial, on frozen ``[nodes, dim]`` embeddings."""

    def __init__(self, embeddings: Tensor, trials: Trials) -> None:
        super().__init__()
        self.embeddings, self.shots = embeddings, embeddings[trials.rows]
        self.classify = TrialClassifier(embeddings, len(trials.rows), trials.classes)

    def forward(self) -> Fit:
        return Fit(self.classify(self.shots), self.classify.prior())

    def predict(self) -> Tensor:
        return self.classify(self.embeddings)


def tune(tuner: Tuner, codes: Tensor, schedule: Schedule) -> Tensor:
    """Leave each trial as it was at its lowest loss on the shots.

    Returns:
        The ``[epochs, trials]`` losses, which are NaN once a trial has stopped.
    """
    if not tuner.tuned:
        return torch.empty(0, len(codes))
    optimiser = torch.optim.Adam(
        tuner.groups(schedule),
        schedule.learning_rate,
        weight_decay=schedule.weight_decay,
        fused=True,
    )

    def losses() -> tuple[Tensor, Tensor | float]:
        logits, prior, penalty = tuner()
        each = F.cross_entropy(logits.mT, codes, reduction="none").mean(1)
        return each + prior / codes.shape[1], penalty

    history = train_trials(
        optimiser,
        losses,
        passes=schedule.epochs + 1,
        patience=schedule.patience,
        setting="baseline.learning_rate",
    )
    return history[: schedule.epochs]
