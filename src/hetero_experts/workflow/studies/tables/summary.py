"""Tables of scores, paired differences and costs."""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any, NamedTuple

import pandas as pd

from hetero_experts.errors import lookup
from hetero_experts.workflow.studies.differences import (
    MEAN,
    paired_differences,
    paired_interval,
    rebased,
)
from hetero_experts.workflow.studies.metrics import TITLES, default_metrics

_COSTS = {
    "parameters": ("parameters", "{:,.0f}"),
    "epochs": ("epochs", "{:.0f}"),
    "pretraining_seconds": ("pre-training (s)", "{:.1f}"),
    "training_seconds": ("training (s)", "{:.1f}"),
    "inference_seconds": ("inference (s)", "{:.3f}"),
    "peak_megabytes": ("peak memory (MB)", "{:,.0f}"),
}

Column = tuple[str, str]
"""A data set and a metric."""
Columns = Sequence[Column]


class Table(NamedTuple):
    """Text cells, of which the first ``labels`` columns say what a row is."""

    title: str
    caption: str
    cells: pd.DataFrame
    labels: int = 1


def summary_tables(
    results: pd.DataFrame,
    metrics: Sequence[str] | None = None,
    *,
    kinds: Sequence[str] = ("scores", "differences", "costs"),
    where: Mapping[str, Collection[Any]] | None = None,
    against: Mapping[str, Any] | None = None,
    mean: bool = False,
) -> list[Table]:
    """Scores, paired differences and costs, over the completed runs. Empty tables are left out.

    Args:
        results: A study's ``results.csv``.
        metrics: The scores to show where a data set has them. By default, its task's usual ones.
        kinds: Which of the tables to make.
        where: For some columns, the values of the runs to show. Any run can still be a baseline.
        against: The values in which a baseline differs, in place of the study's own ``baseline``.
        mean: Whether the scores get columns for their mean over the data sets shown.
    """
    for metric in metrics or ():
        lookup(TITLES, metric, "metric")
    where = where or {}
    if against:
        others = {key: values for key, values in where.items() if key not in against}
        results = rebased(results, against, preferred=_matching(results, others))
    everything = scored(results)
    runs = everything[_matching(everything, where)]
    if runs.empty:
        return []
    columns = [
        (dataset, metric)
        for dataset, part in runs.groupby("dataset", sort=False)
        for metric in metrics or default_metrics(part)
    ]
    columns += dict.fromkeys((MEAN, metric) for _, metric in columns)
    makers = {
        "scores": lambda: _scores(runs, columns, mean),
        "differences": lambda: _differences(runs, everything, columns),
        "costs": lambda: _costs(runs),
    }
    tables = [lookup(makers, kind, "table")() for kind in kinds]
    return [table for table in tables if not table.cells.empty]


def scored(results: pd.DataFrame) -> pd.DataFrame:
    """The runs that completed with a score."""
    has_score = results.filter(list(TITLES)).notna().any(axis=1)
    return results[(results["status"] == "completed") & has_score]


def _matching(runs: pd.DataFrame, where: Mapping[str, Collection[Any]]) -> pd.Series:
    matches = {key: runs[key].isin(values).to_numpy() for key, values in where.items()}
    return pd.DataFrame(matches, runs.index).all(axis=1)


def _shown(values: pd.DataFrame, columns: Columns) -> pd.DataFrame:
    return values[pd.MultiIndex.from_frame(values[["dataset", "metric"]]).isin(columns)]


def _long(runs: pd.DataFrame, prefix: str = "") -> pd.DataFrame:
    """A row for each run and each ``metric`` that it has a ``value`` of, in the runs' order."""
    names = {prefix + metric: metric for metric in TITLES if prefix + metric in runs}
    labels = runs.filter(["configuration", "baseline", "variant", "dataset", "seed"])
    values = runs[list(names)].rename(columns=names).astype(float).reset_index(drop=True)
    values = values.melt(var_name="metric", ignore_index=False).dropna()
    return labels.reset_index(drop=True).join(values, how="inner").sort_index(kind="stable")


def _cells(
    values: pd.DataFrame, columns: Columns, text: Callable[[pd.Series], str]
) -> dict[Column, str]:
    """One row's cells, each written from its seeds' values in percent."""
    groups = dict(iter(values.groupby(["dataset", "metric"])["value"]))
    return {column: text(100 * groups[column]) for column in columns if column in groups}


def _frame(rows: list[tuple[dict[str, str], dict[Column, str]]], columns: Columns) -> pd.DataFrame:
    """Lay out rows of labels and cells, without the rows and columns that have no cell."""
    titles = {
        (dataset, metric): f"{dataset} {TITLES[metric]}"
        for dataset, metric in columns
        if any((dataset, metric) in cells for _, cells in rows)
    }
    return pd.DataFrame(
        labels | {title: cells.get(column, "") for column, title in titles.items()}
        for labels, cells in rows
        if cells
    )


def _fewer(values: pd.Series, most: int) -> str:
    return f" (n={len(values)})" if len(values) < most else ""


def _scores(runs: pd.DataFrame, columns: Columns, mean: bool) -> Table:
    seeds = runs.groupby(["configuration", "dataset"]).size().max()
    datasets = _shown(_long(runs), columns).groupby("metric")["dataset"].nunique()

    def cells(values: pd.DataFrame, text: Callable[[pd.Series], str]) -> dict[Column, str]:
        """A mean takes the seeds that have every data set, so that all rows' are comparable."""
        if mean:
            by_seed = _shown(values, columns).groupby(["metric", "seed"], as_index=False)["value"]
            means = by_seed.agg(value="mean", count="size").assign(dataset=MEAN)
            whole = (means["count"] > 1) & (means["count"] == means["metric"].map(datasets))
            values = pd.concat([values, means[whole]])
        return _cells(values, columns, text)

    def ours(values: pd.Series) -> str:
        spread = f" ± {values.std():.2f}" if len(values) > 1 else ""
        return f"{values.mean():.2f}{spread}{_fewer(values, seeds)}"

    rows = []
    for name, part in runs.groupby("configuration", sort=False):
        figures = cells(_long(part, "published_"), lambda same: f"{same.iloc[0]:.2f}")
        rows.append(({"configuration": name}, cells(_long(part), ours)))
        rows.append(({"configuration": f"{name} (published)"}, figures))
    how = f"mean ± standard deviation over {seeds} seeds" if seeds > 1 else "one seed"
    return Table("Test scores", f"In percent; {how}.", _frame(rows, columns))


def _differences(runs: pd.DataFrame, baselines: pd.DataFrame, columns: Columns) -> Table:
    pairs = paired_differences(_shown(_long(runs), columns), _long(baselines))
    seeds = pairs.groupby(["configuration", "baseline", "dataset", "metric"]).size().max()

    def interval(values: pd.Series) -> str:
        mean, half = paired_interval(values)
        bounds = f" [{mean - half:+.2f}, {mean + half:+.2f}]" if len(values) > 1 else ""
        return f"{mean:+.2f}{bounds}{_fewer(values, seeds)}".replace("-", "−")

    rows = [
        ({"configuration": name, "minus": baseline}, _cells(part, columns, interval))
        for (name, baseline), part in pairs.groupby(["configuration", "baseline"], sort=False)
    ]
    caption = "In points, paired by seed, with 95% t intervals."
    if not pairs["configuration"].isin(runs["configuration"]).all():
        caption += " “all” averages the variants in its column, over the seeds that they share."
    return Table("Paired differences", caption, _frame(rows, columns), labels=2)


def _costs(runs: pd.DataFrame) -> Table:
    means = runs.groupby(["configuration", "dataset"], sort=False)[list(_COSTS)].mean()
    columns = {
        title: means[name].map(lambda value, form=form: form.format(value) if value else "")
        for name, (title, form) in _COSTS.items()
        if means[name].any()
    }
    caption = (
        "Means over the seeds. Inference is for all target nodes, from prepared inputs. "
        "Memory is the worker's. CHoE's parameters are those tuned in one trial."
    )
    return Table("Costs", caption, pd.DataFrame(columns).reset_index(), labels=2)
