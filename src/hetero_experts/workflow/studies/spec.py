"""The study file."""

from pathlib import Path
from typing import Annotated, Any, Self

from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException
from pydantic import BeforeValidator, ConfigDict, Field, field_validator, model_validator
from yaml import YAMLError

from hetero_experts.config import Block, Count, Seed, Settings, flatten
from hetero_experts.errors import InputError, lookup, validate
from hetero_experts.storage import storable
from hetero_experts.workflow.studies.metrics import SCORES, TITLES

Score = Annotated[float, Field(ge=0, le=1)]
Seeds = Annotated[list[Seed], Field(min_length=1)]


def _as_where(values: Any) -> Any:
    flat = flatten(values) if isinstance(values, dict) else values
    return (
        flat | {"variant": str(flat["variant"])}
        if isinstance(flat, dict) and "variant" in flat
        else flat
    )


Where = Annotated[dict[str, Any], BeforeValidator(_as_where)]
"""Picks runs by their values."""


class Grid(Block):
    """Values that hold throughout, and axes whose values are tried in every combination.

    A key is ``method``, ``dataset``, ``source`` or a setting, dotted or nested.
    """

    base: dict[str, Any] = Field(default_factory=dict)
    axes: dict[str, Annotated[list[Any], Field(min_length=1)]] = Field(default_factory=dict)

    @field_validator("base", "axes", mode="before")
    @classmethod
    def _flatten(cls, values: Any) -> Any:
        flat = flatten(values) if isinstance(values, dict) else values or {}
        if isinstance(flat, dict) and "seed" in flat:
            raise ValueError("list the seeds under `seeds`.")
        return flat


class Variant(Grid):
    """A named part of a study, with its own ``seeds`` if it has any."""

    seeds: Seeds | None = None


class Override(Block):
    """Settings for the runs that match ``where``. They show in no configuration's name."""

    where: Where
    settings: Where


class Published(Block):
    """A paper's figures, each under its metric, to be shown beside the runs that match."""

    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[str, Score | None]

    where: Where

    @property
    def scores(self) -> dict[str, float]:
        return {name: value for name, value in self.__pydantic_extra__.items() if value is not None}

    @model_validator(mode="after")
    def _check_metrics(self) -> Self:
        for name in self.__pydantic_extra__:
            lookup(TITLES, name, "metric")
        return self


class Range(Block):
    """Either bounds or choices."""

    low: float | None = None
    high: float | None = None
    log: bool = False
    choices: list[str | bool | int | float] = Field(default_factory=list)

    @model_validator(mode="before")
    @classmethod
    def _list_is_choices(cls, value: Any) -> Any:
        return {"choices": value} if isinstance(value, list) else value

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.choices and self.low is None and self.high is None:
            return self
        if self.choices or self.low is None or self.high is None or self.low >= self.high:
            raise ValueError("give a list of choices, or `low` below `high`.")
        if self.log and self.low <= 0:
            raise ValueError("a logarithmic range must start above 0.")
        return self


class Search(Block):
    """Settings to choose by validation score."""

    ranges: Annotated[dict[str, Range], Field(min_length=1)]
    trials: Count = 20
    parallel: Count = 4
    metric: str | None = None
    """Unset: each task's own."""

    @field_validator("metric")
    @classmethod
    def _check_metric(cls, metric: str | None) -> str | None:
        if metric is not None:
            lookup(SCORES, metric, "metric")
        return metric

    @field_validator("ranges", mode="before")
    @classmethod
    def _flatten_groups(cls, ranges: Any) -> Any:
        if not isinstance(ranges, dict):
            return ranges
        flat: dict[str, Any] = {}
        for key, value in ranges.items():
            is_group = key in Settings.model_fields and isinstance(value, dict)
            flat |= (
                {f"{key}.{name}": each for name, each in value.items()}
                if is_group
                else {key: value}
            )
        return flat


@storable("study.spec")
class StudySpec(Grid):
    """A grid, crossed with named variants and with seeds."""

    description: str = ""
    variants: dict[str, Variant] = Field(default_factory=dict)
    overrides: list[Override] = Field(default_factory=list)
    seeds: Seeds = Field(default_factory=lambda: [1, 2, 3])
    baseline: Where = Field(default_factory=dict)
    published: list[Published] = Field(default_factory=list)
    search: Search | None = None

    @field_validator("variants", mode="before")
    @classmethod
    def _settings_are_the_base(cls, variants: Any) -> Any:
        """A variant lists its settings directly, and may add ``axes`` and ``seeds`` of its own."""
        if not isinstance(variants, dict):
            return variants
        grids = {}
        for name, values in variants.items():
            if isinstance(values := values or {}, dict) and "base" not in values:
                own = {key: values.get(key) for key in ("axes", "seeds")}
                values = own | {"base": {k: v for k, v in values.items() if k not in own}}
            grids[str(name)] = values
        return grids

    @model_validator(mode="after")
    def _check_search(self) -> Self:
        if self.search and (self.variants or self.axes.keys() - {"dataset", "source"}):
            raise ValueError("A search takes no variants, and no axes but dataset and source.")
        return self


def read_spec(path: Path) -> StudySpec:
    """Read a study file, and refuse unknown keys."""
    try:
        values = OmegaConf.to_container(OmegaConf.load(path))
        return validate(StudySpec, values, "key")
    except (InputError, UnicodeDecodeError, YAMLError, OmegaConfBaseException) as error:
        raise InputError(f"{path}: {error}") from None
