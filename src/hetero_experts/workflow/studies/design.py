"""Expands a study into its runs."""

import itertools
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import reduce
from operator import or_
from pathlib import Path
from typing import Any

import pandas as pd

from hetero_experts.config import Settings, flatten, unflatten
from hetero_experts.data.readers.known import KNOWN
from hetero_experts.errors import InputError, lookup, unknown_name
from hetero_experts.storage import storable
from hetero_experts.workflow.presets import resolve_settings
from hetero_experts.workflow.studies.spec import StudySpec, Variant
from hetero_experts.workflow.studies.steps import Recipes, settings_read

MAX_RUNS = 20_000
GRAPHS = {"dataset": "target.files", "source": "source.files"}


@storable("study")
@dataclass(frozen=True, eq=False)
class Study:
    """A study file in its surroundings.

    Attributes:
        name: The file's stem.
        folder: The folder that its paths are relative to.
        spec: Its content.
        below: Values from ``conf/``, which the file overrides.
        above: Values from the command line, which override the file.
    """

    name: str
    folder: str
    spec: StudySpec
    below: dict[str, Any]
    above: dict[str, Any]

    def summary(self) -> pd.DataFrame:
        values = flatten(self.spec.model_dump(exclude_defaults=True)) | self.above
        return pd.DataFrame({"key": values.keys(), "value": map(str, values.values())})


@dataclass(frozen=True, eq=False)
class Run:
    """One row of a study's results.

    Attributes:
        coordinates: Its ``method``, ``dataset``, ``source``, ``variant``, axis values and
            ``seed``, without those that its method does not read.
        values: Those, the preset, and every setting that its method reads.
        graphs: The name or path behind each raw input.
        settings: All its settings.
    """

    coordinates: dict[str, Any]
    values: dict[str, Any]
    graphs: dict[str, str]
    settings: Settings

    def matches(self, where: Mapping[str, Any]) -> bool:
        """Whether it has all of these values."""
        return all(key in self.values and self.values[key] == where[key] for key in where)

    @property
    def method(self) -> str:
        return self.coordinates["method"]


def expand(study: Study, recipes: Recipes, chosen: Mapping[str, Any] | None = None) -> list[Run]:
    """List the runs, seed by seed so that a first table is complete early.

    Args:
        study: The study.
        recipes: The methods.
        chosen: A search's values for this trial.
    """
    points = list(itertools.islice(_points(study), MAX_RUNS + 1))
    if len(points) > MAX_RUNS:
        raise InputError(f"The study has more than {MAX_RUNS:,} runs. Divide it.")
    runs: dict[str, Run] = {}
    for _, base, point in sorted(points, key=lambda each: each[0]):
        point |= chosen or {}
        run = _run(study, recipes, base, point)
        if matching := [each.settings for each in study.spec.overrides if run.matches(each.where)]:
            run = _run(study, recipes, reduce(or_, matching, base), point)
        runs.setdefault(repr(run.coordinates), run)
    return list(runs.values())


def searchable(study: Study, recipes: Recipes) -> dict[str, Any]:
    """The study's settings, without those that are fixed or that decide what is scored."""
    run = expand(study, recipes)[0]
    fixed = {
        "choe.protocol",
        "choe.shots",
        "choe.trials",
        *flatten(run.settings.split, "split"),
        *study.above,
    }
    return {key: value for key, value in run.values.items() if "." in key and key not in fixed}


def check(study: Study, recipes: Recipes) -> None:
    """Refuse a run with bad settings, and anything in the file that would have no effect."""
    spec = study.spec
    runs = expand(replace(study, above={}), recipes) + expand(study, recipes)
    for name, grid in {"": spec, **spec.variants}.items():
        read = {
            key for run in runs if name in ("", run.values.get("variant")) for key in run.values
        }
        for key in grid.axes | (grid.base if name else {}):
            if key not in read:
                raise InputError(
                    f"No run reads {key!r}. Is it a single setting, and is `method` right?"
                )
    if "dataset" in spec.baseline:
        raise InputError("A baseline cannot name a dataset: runs are compared within each.")
    figures, overrides = (
        [each.where for each in part] for part in (spec.published, spec.overrides)
    )
    for where in (spec.baseline, *figures, *overrides):
        for key, value in where.items():
            values = [run.values[key] for run in runs if key in run.values]
            if not values:
                raise unknown_name("key", key, dict.fromkeys(k for run in runs for k in run.values))
            if value not in values:
                raise unknown_name(key, value, dict.fromkeys(map(str, values)))
    for override in spec.overrides:
        matching = [run for run in runs if run.matches(override.where)]
        free = {key for run in matching for key in run.values.keys() - run.coordinates.keys()}
        if idle := override.settings.keys() - free:
            raise InputError(
                f"The override of {min(idle)!r} for {override.where} has no effect. "
                "It must match a run, and name a setting that the run reads and that is no axis."
            )
    for key, bounds in spec.search.ranges.items() if spec.search else ():
        lookup(searchable(study, recipes), key, "setting to search")
        for choice in bounds.choices:
            if isinstance(choice, str):
                expand(study, recipes, {key: choice})


def _points(study: Study) -> Iterator[tuple[int, dict[str, Any], dict[str, Any]]]:
    """For each run: its seed's turn, the values that it shares and those that place it."""
    spec = study.spec
    for name, variant in (spec.variants or {"": Variant()}).items():
        base = {"method": "hope"} | spec.base | variant.base
        shared = {key: values for key, values in spec.axes.items() if key not in variant.base}
        axes = shared | variant.axes
        seeds = [study.above["seed"]] if "seed" in study.above else variant.seeds or spec.seeds
        for values in itertools.product(*axes.values()):
            point = ({"variant": name} if name else {}) | dict(zip(axes, values, strict=True))
            for turn, seed in enumerate(seeds):
                yield turn, base, point | {"seed": seed}


def _run(study: Study, recipes: Recipes, base: dict[str, Any], point: dict[str, Any]) -> Run:
    from_file = {key: value for key, value in (base | point).items() if value is not None}
    values = study.below | from_file | study.above
    steps = lookup(recipes, str(values["method"]), "method")
    inputs = {name for step in steps for name in step.inputs}
    roles = {key: name for key, name in GRAPHS.items() if name in inputs}
    given = {k: v for k, v in values.items() if k not in ("method", "variant", *GRAPHS)}
    settings = resolve_settings(unflatten(given))

    def path(key: str) -> str:
        text = str(values[key])
        in_file = key in from_file and key not in study.above and text not in KNOWN
        return str(Path(study.folder, Path(text).expanduser())) if in_file else text

    relevant = settings_read(steps, settings) | {"preset": settings.preset}
    relevant |= {key: str(values[key]) for key in ("method", "variant", *roles) if key in values}
    # A variant whose own setting the command line overrides is no longer what its name says.
    variant = study.spec.variants.get(point.get("variant", ""), Variant())
    keys = ["method", *roles, *point, *(key for key in variant.base if key in study.above)]
    coordinates = {key: relevant[key] for key in keys if key in relevant}
    return Run(coordinates, relevant, {name: path(key) for key, name in roles.items()}, settings)
