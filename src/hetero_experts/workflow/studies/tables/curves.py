"""Scores against a numeric setting."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from hetero_experts.workflow.studies.differences import (
    axes_of,
    variants_imply_methods,
)
from hetero_experts.workflow.studies.metrics import TITLES, default_metrics
from hetero_experts.workflow.studies.tables.summary import scored


class Sweep(NamedTuple):
    """A data set's main score against one numeric setting, with a column for each curve."""

    title: str
    score: str
    means: pd.DataFrame
    spreads: pd.DataFrame


def sweeps(results: pd.DataFrame) -> Iterator[Sweep]:
    """One sweep for each data set and each numeric setting that takes several values."""
    runs = scored(results)
    axes = axes_of(runs).drop(["method"] * variants_imply_methods(runs))
    for key in runs[axes].select_dtypes("number") if "trial" not in runs else ():
        for dataset, part in runs.dropna(subset=key).groupby("dataset", sort=False):
            if part[key].nunique() < 2 or key == "split.seed":
                continue
            metric = default_metrics(part)[0]
            others = [name for name in axes if name != key and part[name].nunique() > 1]
            prefixes = [f"{name.rpartition('.')[2]}=" if "." in name else "" for name in others]
            words = (prefixes + part[others].astype(str)).fillna("").to_numpy()
            curves = [", ".join(filter(None, row)) or TITLES[metric] for row in words]
            values = (100 * part[metric]).groupby([part[key], np.array(curves)])
            means, spreads = values.mean().unstack(), values.std().unstack()
            yield Sweep(f"{key} on {dataset}", TITLES[metric], means, spreads)
