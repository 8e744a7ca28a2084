"""Rewrites the tables between ``<!-- generated: NAME -->`` and ``<!-- end -->`` in the docs."""

import json
import re
from pathlib import Path

from hetero_experts.config import Settings, flatten
from hetero_experts.workflow.presets import resolve_settings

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


def regenerated(page: Path) -> str:
    """A page's text with its tables brought up to date."""
    tables = {"settings": settings_table}
    text = page.read_text(encoding="utf-8")
    return BLOCK.sub(lambda match: match[1] + tables[match[2]]() + match[3], text)


if __name__ == "__main__":
    for page in DOCS.glob("*.md"):
        page.write_text(regenerated(page), encoding="utf-8")
