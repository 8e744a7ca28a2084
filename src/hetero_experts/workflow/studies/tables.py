"""A study's summary tables. They depend on nothing but ``results.csv``."""

import html
import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import special

_TITLES = {"macro_f1": "Macro-F1", "micro_f1": "Micro-F1"}
_COSTS = {
    "parameters": ("parameters", "{:,.0f}"),
    "epochs": ("epochs", "{:.0f}"),
    "pretraining_seconds": ("pre-training (s)", "{:.1f}"),
    "training_seconds": ("training (s)", "{:.1f}"),
    "inference_seconds": ("inference (s)", "{:.3f}"),
    "peak_megabytes": ("peak memory (MB)", "{:,.0f}"),
}
_LATEX = {
    **{character: f"\\{character}" for character in "&%$#_{}"},
    **{character: f"${character}$" for character in "<>|"},
    "[": "{[}",
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "±": r"$\pm$",
    "−": "$-$",
}


class Table(NamedTuple):
    """Text cells, of which the first ``labels`` columns say what a row is."""

    title: str
    caption: str
    cells: pd.DataFrame
    labels: int = 1


class Sweep(NamedTuple):
    """Macro-F1 against one numeric setting on one data set, with a column for each curve."""

    title: str
    means: pd.DataFrame
    spreads: pd.DataFrame


def summary_tables(results: pd.DataFrame) -> list[Table]:
    """Scores, paired differences and costs, over the completed runs."""
    runs = _scored(results)
    if runs.empty:
        return []
    tables = [_scores(runs), _differences(runs), _costs(runs)]
    return [table for table in tables if not table.cells.empty]


def paired_interval(differences: pd.Series) -> tuple[float, float]:
    """The mean, and half the width of its 95% t interval, which is NaN for one pair."""
    count = len(differences)
    return differences.mean(), special.stdtrit(count - 1, 0.975) * differences.std() / count**0.5


def sweeps(results: pd.DataFrame) -> Iterator[Sweep]:
    """One sweep for each data set and each numeric setting that takes several values."""
    runs = _scored(results)
    axes = runs.columns[runs.columns.get_loc("method") : runs.columns.get_loc("seed")]
    for key in runs[axes].select_dtypes("number") if "trial" not in runs else ():
        for dataset, part in runs.dropna(subset=key).groupby("dataset", sort=False):
            if part[key].nunique() < 2 or key == "split.seed":
                continue
            others = [name for name in axes if name != key and part[name].nunique() > 1]
            prefixes = [f"{name.rpartition('.')[2]}=" if "." in name else "" for name in others]
            words = (prefixes + part[others].astype(str)).fillna("").to_numpy()
            curves = [", ".join(filter(None, row)) or "Macro-F1" for row in words]
            values = (100 * part["macro_f1"]).groupby([part[key], np.array(curves)])
            yield Sweep(f"{key} on {dataset}", values.mean().unstack(), values.std().unstack())


def to_markdown(tables: list[Table]) -> str:
    """The tables as Markdown, each under its caption."""

    def line(cells: list[str]) -> str:
        escaped = (re.sub(r"[\\`*|]|\](?=\()|(?<!\w)_|_(?!\w)", r"\\\g<0>", cell) for cell in cells)
        return "| " + " | ".join(html.escape(" ".join(e.split()), False) for e in escaped) + " |\n"

    return "\n".join(
        f"**{title}.** {caption}\n\n"
        + line(list(cells))
        + f"|{'---|' * labels}{'--:|' * (cells.shape[1] - labels)}\n"
        + "".join(map(line, cells.to_numpy().tolist()))
        for title, caption, cells, labels in tables
    )


def to_latex(tables: list[Table]) -> str:
    """The tables as LaTeX, for the ``booktabs`` package."""

    def escape(text: str) -> str:
        return " ".join(text.split()).translate(str.maketrans(_LATEX))

    def line(cells: list[str]) -> str:
        return " & ".join(map(escape, cells)) + " \\\\\n"

    return "\n".join(
        f"\\begin{{table}}\n\\centering\n\\caption{{{escape(f'{title}. {caption}')}}}\n"
        f"\\begin{{tabular}}{{{'l' * labels}{'r' * (cells.shape[1] - labels)}}}\n\\toprule\n"
        + line(list(cells))
        + "\\midrule\n"
        + "".join(map(line, cells.to_numpy().tolist()))
        + "\\bottomrule\n\\end{tabular}\n\\end{table}\n"
        for title, caption, cells, labels in tables
    )


def _scored(results: pd.DataFrame) -> pd.DataFrame:
    return results[(results["status"] == "completed") & results["macro_f1"].notna()]


def _by_dataset(runs: pd.DataFrame, cell: Callable[[pd.DataFrame, str], str]) -> dict[str, str]:
    """One row's cells: each metric on each data set."""
    return {
        f"{dataset} {title}": cell(part, metric)
        for dataset, part in runs.groupby("dataset", sort=False)
        for metric, title in _TITLES.items()
    }


def _scores(runs: pd.DataFrame) -> Table:
    seeds = runs.groupby(["configuration", "dataset"]).size()

    def ours(part: pd.DataFrame, metric: str) -> str:
        spread = f" ± {100 * part[metric].std():.2f}" if len(part) > 1 else ""
        fewer = f" (n={len(part)})" if len(part) < seeds.max() else ""
        return f"{100 * part[metric].mean():.2f}{spread}{fewer}"

    def published(part: pd.DataFrame, metric: str) -> str:
        figures = part.get(f"published_{metric}", pd.Series()).dropna()
        return f"{100 * figures.iloc[0]:.2f}" if len(figures) else ""

    rows = []
    for name, part in runs.groupby("configuration", sort=False):
        rows.append({"configuration": name} | _by_dataset(part, ours))
        if any((figures := _by_dataset(part, published)).values()):
            rows.append({"configuration": f"{name} (published)"} | figures)
    how = f"mean ± standard deviation over {seeds.max()} seeds" if seeds.max() > 1 else "one seed"
    return Table("Test scores", f"In percent; {how}.", pd.DataFrame(rows).fillna(""))


def _differences(runs: pd.DataFrame) -> Table:
    def interval(part: pd.DataFrame, metric: str) -> str:
        mean, half = paired_interval(100 * (part[metric] - part[f"{metric}_of_baseline"]))
        bounds = f" [{mean - half:+.2f}, {mean + half:+.2f}]" if len(part) > 1 else ""
        return f"{mean:+.2f}{bounds}".replace("-", "−")

    theirs = runs[["configuration", "dataset", "seed", *_TITLES]]
    pairs = runs[runs["configuration"] != runs["baseline"]].merge(
        theirs.rename(columns={"configuration": "baseline"}),
        on=["baseline", "dataset", "seed"],
        suffixes=("", "_of_baseline"),
    )
    rows = []
    for (name, baseline), part in pairs.groupby(["configuration", "baseline"], sort=False):
        if (count := part["dataset"].nunique()) > 1:  # seeds are independent; data sets are fixed
            whole = part.groupby("seed").filter(lambda seed, count=count: len(seed) == count)
            means = whole.groupby("seed").mean(numeric_only=True)
            part = pd.concat([part, means.assign(dataset="mean")])
        rows.append({"configuration": name, "minus": baseline} | _by_dataset(part, interval))
    caption = "In points, paired by seed, with 95% t intervals."
    return Table("Paired differences", caption, pd.DataFrame(rows).fillna(""), labels=2)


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
