"""A Kedro project of its own, so that a benchmark leaves nothing in this one."""

import shutil
from pathlib import Path

ROOT = Path(__file__).parents[1]


def new_project(folder: Path) -> Path:
    """Copy the configuration there."""
    shutil.copytree(ROOT / "conf", folder / "conf", ignore=shutil.ignore_patterns("local"))
    for name in ("conf/local", "src"):
        (folder / name).mkdir()
    shutil.copy(ROOT / "pyproject.toml", folder)
    return folder
