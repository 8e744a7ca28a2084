"""Times several ways of doing one task, in turns and in one process."""

import statistics
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

from benchmarks.meter import Meter, release_memory

OURS, REDUCED = "float32", "bfloat16"
_MOST_ROUNDS, _BUDGET_SECONDS = 5, 4.0


class Case(NamedTuple):
    """One task on one input.

    Attributes:
        task: What is done.
        input: On what.
        contenders: Ours under ``OURS`` and ``REDUCED``, and peers under their names. Each does the
            task once. It may return its own seconds, or peak bytes, as an :class:`Outcome`.
        score: Turns what a contender returns into a figure of quality, outside the timing.
        once: Whether the first run is the timed one, since a user would not run it twice.
    """

    task: str
    input: str
    contenders: Mapping[str, Callable[[], Any]]
    score: Callable[[Any], float] | None = None
    once: bool = False


class Outcome(NamedTuple):
    """What a contender measured by itself."""

    result: Any = None
    seconds: float | None = None
    peak: int | None = None


def race(case: Case) -> Iterator[dict[str, Any]]:
    """Measure memory and quality in a first round, and the median time over the further ones."""
    first, seconds = {}, {}
    for name, run in case.contenders.items():
        release_memory()
        outcome = _measured(run)
        score = case.score(outcome.result) if case.score else None
        first[name], seconds[name] = outcome._replace(result=score), []
    rounds = round(_BUDGET_SECONDS / sum(each.seconds for each in first.values()))
    for _ in range(0 if case.once else min(max(rounds, 1), _MOST_ROUNDS)):
        for name, run in case.contenders.items():
            seconds[name].append(_measured(run).seconds)
    for name, outcome in first.items():
        yield {
            "task": case.task,
            "input": case.input,
            "contender": name,
            "seconds": round(statistics.median(seconds[name] or [outcome.seconds]), 4),
            "megabytes": round(outcome.peak / 1e6),
            "score": outcome.result and round(outcome.result, 3),
        }


def _measured(run: Callable[[], Any]) -> Outcome:
    meter = Meter()
    result = run()
    own = result if isinstance(result, Outcome) else Outcome(result)
    return Outcome(own.result, own.seconds or meter.seconds, own.peak or meter.rise)
