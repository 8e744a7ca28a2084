"""Where a run finds its configuration and keeps its outputs, in a checkout or outside one."""

import tomllib
from pathlib import Path

from kedro.utils import find_kedro_project

_PACKAGE = Path(__file__).parents[1]
BUNDLED_CONF = _PACKAGE / "conf" if (_PACKAGE / "conf").is_dir() else _PACKAGE.parents[1] / "conf"
"""The checkout's ``conf``, or the copy of it in an installed wheel."""


def project_folder() -> Path:
    """The checkout that the working directory is in, or else that directory itself."""
    if found := find_kedro_project(Path.cwd()):
        metadata = tomllib.loads((found / "pyproject.toml").read_text(encoding="utf-8"))
        if metadata.get("tool", {}).get("kedro", {}).get("package_name") == _PACKAGE.name:
            return found
    return Path.cwd()


def logging_file() -> Path:
    """The project's own logging configuration, or else the bundled one."""
    own = project_folder() / "conf" / "logging.yml"
    return own if own.is_file() else BUNDLED_CONF / "logging.yml"
