"""Chooses settings with Optuna, by validation scores alone.

Trials are asked for in rounds of a fixed size, from a seeded sampler. A search therefore repeats
itself exactly, and resumes by replaying what the cache already holds.
"""

import math
from collections.abc import Callable, Sequence
from statistics import fmean
from typing import Any

import optuna
import pandas as pd
from optuna import distributions
from optuna.trial import TrialState

from hetero_experts.config import Settings
from hetero_experts.errors import InputError, preview
from hetero_experts.progress import notify
from hetero_experts.workflow.studies.design import Run, Study, expand, searchable
from hetero_experts.workflow.studies.metrics import SCORES, TASK_SCORES, VALIDATION
from hetero_experts.workflow.studies.outcomes import Outcome
from hetero_experts.workflow.studies.spec import Range, Search
from hetero_experts.workflow.studies.steps import Recipes

Evaluate = Callable[[Sequence[tuple[int, Run]]], list[Outcome]]
"""Takes runs with the numbers of their trials, and returns their outcomes in that order."""


class _Objective:
    """Reads each run's validation score: the chosen metric, or else its task's own."""

    def __init__(self, metric: str | None) -> None:
        self._metric = metric
        self._used: set[str] = set()

    @property
    def name(self) -> str:
        """Such as ``validation_auc``, or ``validation_score`` for a mean over different ones."""
        return VALIDATION + (min(self._used) if len(self._used) == 1 else "score")

    def __call__(self, outcome: Outcome) -> float:
        measured = [name for name in SCORES if VALIDATION + name in outcome.measurements]
        if not measured:
            raise InputError(
                "A search needs validation data. Raise split.validation, or for links "
                "split.validation_edges."
            )
        metric = self._metric or next(name for name in TASK_SCORES if name in measured)
        if metric not in measured:
            raise InputError(
                f"{outcome.run.coordinates['dataset']} has no {metric}. Leave the search's "
                f"`metric` out, or choose among {preview(measured, len(SCORES))}."
            )
        self._used.add(metric)
        return outcome.measurements[VALIDATION + metric]


def search(study: Study, options: Search, recipes: Recipes, evaluate: Evaluate) -> pd.DataFrame:
    """Return each trial's number, state, mean validation score and chosen values.

    A trial runs one seed at a time, and is pruned when it falls below the median of the finished
    trials at that seed. The first trial has the study's own settings, where the ranges hold them.
    """
    own = searchable(study, recipes)
    space = {key: _distribution(bounds, key) for key, bounds in options.ranges.items()}
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    tuner = optuna.create_study(
        direction="maximize",
        sampler=optuna.samplers.TPESampler(seed=0, n_startup_trials=2 * options.parallel),
        pruner=optuna.pruners.MedianPruner(n_startup_trials=options.parallel),
    )
    tuner.enqueue_trial(
        {k: own[k] for k, bounds in options.ranges.items() if _holds(bounds, own[k])}
    )
    objective = _Objective(options.metric)
    while (remaining := options.trials - len(tuner.trials)) > 0:
        trials = [tuner.ask(space) for _ in range(min(options.parallel, remaining))]
        _run_round(tuner, trials, study, recipes, evaluate, objective)
    return pd.DataFrame(
        {
            "trial": trial.number + 1,
            "state": {"fail": "failed"}.get(trial.state.name.lower(), trial.state.name.lower()),
            objective.name: trial.value,
            **{key: trial.params[key] for key in space},
        }
        for trial in tuner.trials
    )


def _run_round(
    tuner: optuna.Study,
    trials: list[optuna.Trial],
    study: Study,
    recipes: Recipes,
    evaluate: Evaluate,
    objective: _Objective,
) -> None:
    live: dict[optuna.Trial, list[Run]] = {}
    for trial in trials:
        try:
            live[trial] = expand(study, recipes, trial.params)
        except InputError as error:
            notify(f"Trial {trial.number + 1} is skipped. {error}")
            tuner.tell(trial, state=TrialState.FAIL)
    scores: dict[optuna.Trial, list[float]] = {trial: [] for trial in live}
    seeds = list(dict.fromkeys(run.settings.seed for runs in live.values() for run in runs))

    for step, seed in enumerate(seeds):
        batch = [(t, run) for t, runs in live.items() for run in runs if run.settings.seed == seed]
        outcomes = evaluate([(trial.number + 1, run) for trial, run in batch])
        for (trial, _), outcome in zip(batch, outcomes, strict=True):
            if outcome.error and live.pop(trial, None):
                tuner.tell(trial, state=TrialState.FAIL)
            elif not outcome.error:
                scores[trial].append(objective(outcome))
        for trial in list(live):
            trial.report(fmean(scores[trial]), step)
            if seed == seeds[-1]:
                tuner.tell(trial, fmean(scores[trial]))
            elif trial.should_prune():
                tuner.tell(trial, state=TrialState.PRUNED)
                del live[trial]


def _distribution(bounds: Range, key: str) -> distributions.BaseDistribution:
    if bounds.low is None or bounds.high is None:
        return distributions.CategoricalDistribution(bounds.choices)
    group, _, name = key.partition(".")
    schema = getattr(Settings(), group).model_json_schema()["properties"][name]
    if any(option.get("type") == "integer" for option in schema.get("anyOf", [schema])):
        return distributions.IntDistribution(
            math.ceil(bounds.low), math.floor(bounds.high), log=bounds.log
        )
    return distributions.FloatDistribution(bounds.low, bounds.high, log=bounds.log)


def _holds(bounds: Range, value: Any) -> bool:
    if bounds.low is None or bounds.high is None:
        return value in bounds.choices
    return isinstance(value, int | float) and bounds.low <= value <= bounds.high
