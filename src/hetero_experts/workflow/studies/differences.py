"""Differences between runs that share a data set and a seed."""

from collections.abc import Mapping
from typing import Any

import pandas as pd
from scipy import special

MEAN = "mean"
"""Stands for the data sets' average."""

_COMPARISON = ["configuration", "baseline"]
_BLOCK = ["dataset", "seed", "metric"]


def axes_of(results: pd.DataFrame) -> pd.Index:
    """The columns that, with the seed, tell runs apart."""
    return results.columns[results.columns.get_loc("method") : results.columns.get_loc("seed")]


def variants_imply_methods(runs: pd.DataFrame) -> bool:
    """Whether each variant has one method, which a name then need not state."""
    return "variant" in runs and bool(runs.groupby("variant")["method"].nunique().eq(1).all())


def rebased(
    results: pd.DataFrame, against: Mapping[str, Any], preferred: pd.Series
) -> pd.DataFrame:
    """Give each run, as its baseline, the one that differs from it only in these columns' values.

    A run without such a counterpart gets none. An axis that one of the two lacks is no difference,
    so there may be several, and the ``preferred`` come first. A variant may be another method's.
    """
    others = axes_of(results).difference([*against, *["method"] * ("variant" in against)])
    matching = results[list(against)].eq(pd.Series(against)).fillna(False).all(axis=1)
    candidates = pd.concat([results[matching & preferred], results[matching]])
    candidates = candidates.drop_duplicates(["configuration", "dataset"])

    def counterpart(run: pd.Series) -> str | None:
        own = run[others].dropna()
        theirs = candidates[own.index]
        same = candidates[(theirs.isna() | theirs.eq(own)).all(axis=1)]
        same = same.sort_values("method", key=lambda each: each != run["method"], kind="stable")
        return next(iter(same["configuration"]), None)

    return results.assign(baseline=results.apply(counterpart, axis=1))


def paired_differences(scores: pd.DataFrame, baselines: pd.DataFrame) -> pd.DataFrame:
    """Subtract from each score its baseline's, and add the averages over variants and data sets.

    Args:
        scores: A row for each run and ``metric``, with its ``value``.
        baselines: The same for all runs that may serve as a baseline.

    Returns:
        Each ``configuration``, ``baseline``, ``dataset``, ``seed``, ``metric`` and ``value``.
    """
    theirs = baselines.filter(["configuration", "variant", *_BLOCK, "value"])
    pairs = scores[scores["configuration"] != scores["baseline"]].merge(
        theirs.rename(columns={"configuration": "baseline"}),
        on=["baseline", *_BLOCK],
        suffixes=("", "_of_baseline"),
    )
    pairs["value"] -= pairs["value_of_baseline"]
    if "variant" in pairs:
        pairs = pd.concat([pairs, _over_variants(pairs)], ignore_index=True)
    means = _average(pairs, "dataset", [*_COMPARISON, "metric"]).assign(dataset=MEAN)
    return pd.concat([pairs, means], ignore_index=True)[[*_COMPARISON, *_BLOCK, "value"]]


def paired_interval(differences: pd.Series) -> tuple[float, float]:
    """The mean, and half the width of its 95% t interval, which is NaN for one pair."""
    count = len(differences)
    return differences.mean(), special.stdtrit(count - 1, 0.975) * differences.std() / count**0.5


def _over_variants(pairs: pd.DataFrame) -> pd.DataFrame:
    """Average each comparison that several variants make within themselves."""
    within = pairs[pairs["variant"] == pairs["variant_of_baseline"]]
    names = {
        column: [*map(_for_all, within[column], within["variant"].astype(str))]
        for column in _COMPARISON
    }
    return _average(within.assign(**names), "variant", [*_COMPARISON, "dataset", "metric"])


def _for_all(configuration: str, variant: str) -> str:
    """Turn ``hope, nars, head=mlp`` into ``hope, all, head=mlp``."""
    before, _, after = f", {configuration}, ".rpartition(f", {variant}, ")
    return f"{before}, all, {after}"[2:-2]


def _average(pairs: pd.DataFrame, over: str, cell: list[str]) -> pd.DataFrame:
    """Average within each seed that all of a cell's several data sets or variants have.

    Seeds are the independent draws. Data sets and variants are fixed, so they add no pairs.
    """
    count = pairs.groupby(cell)[over].transform("nunique")
    present = pairs.groupby([*cell, "seed"])[over].transform("size")
    whole = pairs[(count > 1) & (present == count)]
    return whole.groupby([*cell, "seed"], sort=False, as_index=False)[["value"]].mean()
