"""Rewrites the tables between ``<!-- generated: NAME -->`` and ``<!-- end -->`` in the docs.

    python -m docs.generate [STUDY ...]

``NAME`` is ``settings``, ``peers``, ``overheads``, ``scale``,
or a study whose ``results.csv`` is kept in ``docs/results``. The studies
given as arguments are first copied there from their latest run. Several studies, joined by commas,
are stacked in one table. Of their runs with one name, data set and seed, the first is shown.

Options may follow a study's name. Commas separate values, and quotes keep spaces.

    tables=scores,costs      of scores, differences and costs; by default the first two
    metrics=micro_f1         the scores to show
    against=hope.head:mlp    another baseline, as COLUMN:VALUE
    dataset=hgb_acm          only the runs with these values, for any column
    mean                     also the scores' mean over the data sets shown

If one of several studies lacks a column, a choice among its values keeps the runs that have none.
``NAME+costs`` is short for all three tables.
"""

import json
import math
import re
import shlex
import shutil
import sys
from pathlib import Path
from typing import Any

import pandas as pd
import yaml

from docs.timings import overheads_table, peers_table, scale_table
from hetero_experts.config import Settings, flatten
from hetero_experts.errors import InputError, lookup, unknown_name
from hetero_experts.workflow.presets import resolve_settings
from hetero_experts.workflow.studies.differences import axes_of
from hetero_experts.workflow.studies.tables import summary_tables, to_markdown

DOCS = Path(__file__).parent
BLOCK = re.compile(r"(<!-- generated: ([^>\n]+) -->\n).*?(<!-- end -->)", re.DOTALL)


def stacked(studies: list[pd.DataFrame]) -> pd.DataFrame:
    """Join studies' results. Of runs with one name, data set and seed, the first stays."""
    results = pd.concat(studies, ignore_index=True)
    first = ["configuration", *dict.fromkeys(key for each in studies for key in axes_of(each))]
    results = results[[*first, *results.columns.difference(first, sort=False)]]
    return results.drop_duplicates(["configuration", "dataset", "seed"])


def settings_table() -> str:
    """Every setting, with its values in both presets."""
    default, paper = (flatten(resolve_settings({"preset": name})) for name in ("default", "paper"))
    lines = ["| Setting | `default` | `paper`, if other | Meaning |", "|---|---|---|---|"]
    for key, value in default.items():
        group, _, name = key.rpartition(".")
        block = type(getattr(Settings(), group)) if group else Settings
        other = "" if paper[key] == value else json.dumps(paper[key])
        cells = f"`{key}`", json.dumps(value), other, block.model_fields[name].description
        lines.append("| " + " | ".join(str(cell).replace('"', "") for cell in cells) + " |")
    return "\n".join(lines) + "\n"


def results_tables(marker: str) -> str:
    """The tables that a study's name and options ask for."""
    study, *words = shlex.split(marker)
    names, with_costs, _ = study.partition("+costs")
    files = [DOCS / "results" / f"{name}.csv" for name in names.split(",")]
    studies = [pd.read_csv(file, dtype={"variant": str}) for file in files]
    results = stacked(studies)
    options = {key: text.split(",") for key, _, text in (word.partition("=") for word in words)}
    kinds = options.pop("tables", ["scores", "differences"] + ["costs"] * bool(with_costs))
    metrics, mean = options.pop("metrics", None), options.pop("mean", None)
    if mean not in (None, [""]):
        raise InputError(f"`mean` takes no value, in {marker!r}.")
    changes = (each.partition(":") for each in options.pop("against", []))
    against = {key: _value(results, key, text) for key, _, text in changes}
    where = {key: [_value(results, key, text) for text in options[key]] for key in options}
    for key, values in where.items():
        values += [math.nan] * any(key not in each for each in studies)
    tables = summary_tables(
        results, metrics, kinds=kinds, where=where, against=against, mean=bool(mean)
    )
    if not tables:
        raise InputError(f"Nothing is left to show for {marker!r}.")
    return to_markdown(tables)


def _value(results: pd.DataFrame, column: str, text: str) -> Any:
    """The value of a column that a marker's text stands for."""
    values = lookup(dict(results.items()), column, "option or column").dropna().unique()
    for value in values:
        if value == (text if isinstance(value, str) else yaml.safe_load(text)):
            return value
    raise unknown_name(column, text, values)


def regenerated(page: Path) -> str:
    """A page's text with its tables brought up to date."""

    def table(name: str) -> str:
        fixed = {
            "settings": settings_table,
            "peers": peers_table,
            "overheads": overheads_table,
            "scale": scale_table,
        }
        return fixed[name]() if name in fixed else results_tables(name)

    text = page.read_text(encoding="utf-8")
    return BLOCK.sub(lambda match: match[1] + table(match[2]) + match[3], text)


if __name__ == "__main__":
    for name in sys.argv[1:]:
        versions = DOCS.parent / "data/08_reporting/studies" / name / "results.csv"
        shutil.copy(max(versions.glob("*/results.csv")), DOCS / "results" / f"{name}.csv")
    for page in DOCS.glob("*.md"):
        page.write_text(regenerated(page), encoding="utf-8")
