"""Rewrites the tables between ``<!-- generated: NAME -->`` and ``<!-- end -->`` in the docs.

    python docs/generate.py [STUDY ...]

``NAME`` is ``settings``, or a study whose ``results.csv`` is kept in ``docs/results``. The studies
given as arguments are first copied there from their latest run.
"""

import json
import re
import shutil
import sys
from pathlib import Path

import pandas as pd

from hetero_experts.config import Settings, flatten
from hetero_experts.workflow.presets import resolve_settings
from hetero_experts.workflow.studies.tables import summary_tables, to_markdown

DOCS = Path(__file__).parent
BLOCK = re.compile(r"(<!-- generated: (\S+) -->\n).*?(<!-- end -->)", re.DOTALL)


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


def results_tables(study: str) -> str:
    """A study's scores and paired differences and, after ``+costs``, its costs."""
    name, with_costs, _ = study.partition("+costs")
    tables = summary_tables(pd.read_csv(DOCS / "results" / f"{name}.csv"))
    return to_markdown([table for table in tables if with_costs or table.title != "Costs"])


def regenerated(page: Path) -> str:
    """A page's text with its tables brought up to date."""

    def table(name: str) -> str:
        return settings_table() if name == "settings" else results_tables(name)

    text = page.read_text(encoding="utf-8")
    return BLOCK.sub(lambda match: match[1] + table(match[2]) + match[3], text)


if __name__ == "__main__":
    for name in sys.argv[1:]:
        versions = DOCS.parent / "data/08_reporting/studies" / name / "results.csv"
        shutil.copy(max(versions.glob("*/results.csv")), DOCS / "results" / f"{name}.csv")
    for page in DOCS.glob("*.md"):
        page.write_text(regenerated(page), encoding="utf-8")
