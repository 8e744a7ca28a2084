"""Steps, and the jobs that a run makes of them.

A job's key is a digest of its function, its arguments and the code that computes it. Runs that
agree on those share the job, and nothing that has changed can be found under an old key.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any, NamedTuple

from hetero_experts.config import Settings, flatten
from hetero_experts.data.readers import Location
from hetero_experts.storage import code_fingerprint, fingerprint

PARAMS = "params:"


@dataclass(frozen=True)
class Step:
    """A function and the names that it reads and writes, as in a Kedro node.

    Attributes:
        function: Takes the inputs in order, and returns the outputs.
        inputs: Datasets, or settings as ``params:name``.
        outputs: Datasets.
        phase: What its time counts as: ``preparation``, ``pretraining``, ``training``,
            ``inference`` or ``scoring``.
    """

    function: Callable[..., Any]
    inputs: tuple[str, ...]
    outputs: tuple[str, ...]
    phase: str


Recipes = Mapping[str, Sequence[Step]]
"""For each method, its steps in order. The last makes the run's result."""


class Raw(NamedTuple):
    """A data set's files, and their digest when the study was planned."""

    location: Location
    digest: str


class Output(NamedTuple):
    """One output of another job."""

    job: str
    position: int


@dataclass(frozen=True)
class Job:
    """A step with its arguments: :class:`Raw` files, :class:`Output` references and settings."""

    key: str
    step: Step
    arguments: tuple[Any, ...]

    @property
    def parents(self) -> list[str]:
        keys = (argument.job for argument in self.arguments if isinstance(argument, Output))
        return list(dict.fromkeys(keys))


def plan_jobs(steps: Sequence[Step], files: Mapping[str, Raw], settings: Settings) -> list[Job]:
    """Bind each step of one run to its arguments."""
    values: dict[str, Any] = dict(files)
    jobs = []
    for step in steps:
        arguments = tuple(
            _setting(settings, name) if name.startswith(PARAMS) else values[name]
            for name in step.inputs
        )
        name = step.function.__name__
        digest = fingerprint(
            [code_fingerprint(), step.function.__module__, [*map(_identity, arguments)]]
        )
        jobs.append(Job(f"{name}-{digest}", step, arguments))
        values |= {output: Output(jobs[-1].key, i) for i, output in enumerate(step.outputs)}
    return jobs


def settings_read(steps: Sequence[Step], settings: Settings) -> dict[str, Any]:
    """The settings that these steps take, under dotted names."""
    names = [name for step in steps for name in step.inputs if name.startswith(PARAMS)]
    return flatten({name.removeprefix(PARAMS): _setting(settings, name) for name in names})


def _setting(settings: Settings, name: str) -> Any:
    return reduce(getattr, name.removeprefix(PARAMS).split("."), settings)


def _identity(argument: Any) -> Any:
    if isinstance(argument, Raw):
        return [argument.location.format, argument.digest]
    return list(argument) if isinstance(argument, Output) else argument
