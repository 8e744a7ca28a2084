"""The command ``hetero-experts``: ``kedro run`` and ``kedro ui``, in any folder."""

import os
import sys

from hetero_experts.orchestration.folders import logging_file


def main() -> None:
    """Run the pipelines, or with ``ui`` serve an interface."""
    os.environ.setdefault("KEDRO_LOGGING_CONFIG", str(logging_file()))  # read as Kedro is imported
    from kedro.framework.project import configure_project

    from hetero_experts import cli

    configure_project("hetero_experts")
    if sys.argv[1:2] == ["ui"]:
        cli.ui(sys.argv[2:], "hetero-experts ui")
    else:
        cli.run(prog_name="hetero-experts")


if __name__ == "__main__":
    main()
