"""What every baseline offers."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import partial
from typing import ClassVar

from torch import Tensor, nn

from hetero_experts.learning.baselines.domain import Domain, SourceSchema
from hetero_experts.learning.baselines.tuning import MakeTuner, Probe, Schedule

Objective = Callable[[], Tensor]
"""Draws one epoch's randomness and returns its loss."""


class Baseline(nn.Module, ABC):
    """A method's pre-trained modules, which are built from the source's schema alone.

    Attributes:
        title: Its name in tables.
        pretraining: How it is trained on the source.
        tuning: How it is trained on a trial's shots.
        batched: Whether one tuner holds all trials. Otherwise each trial gets its own.
    """

    title: ClassVar[str]
    pretraining: ClassVar[Schedule]
    tuning: ClassVar[Schedule] = Schedule(0.01)
    batched: ClassVar[bool] = True

    def __init__(self, schema: SourceSchema) -> None:
        super().__init__()

    @abstractmethod
    def objective(self, source: Domain) -> Objective:
        """Prepare for pre-training."""

    @abstractmethod
    def tuners(self, target: Domain) -> MakeTuner:
        """Prepare, with frozen weights, whatever the trials on a target share."""


class Probed(Baseline):
    """A baseline whose frozen embeddings go to a linear classifier."""

    @abstractmethod
    def embed(self, target: Domain) -> Tensor:
        """Return the ``[nodes, dim]`` embeddings."""

    def tuners(self, target: Domain) -> MakeTuner:
        return partial(Probe, self.embed(target))
