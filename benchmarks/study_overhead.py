"""Measure what a study spends on bookkeeping, and how long a finished one takes to rerun.

    python benchmarks/study_overhead.py [--runs 100] [--epochs 17]

Runs HOPE on `planes` with many seeds, through `kedro run`, in a temporary project. Bookkeeping is
all of the command's time that the workers did not spend inside stage functions: start-up,
scheduling, storage, tracking, the report, and waiting for shared work or for the last run.
"""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from hetero_experts.workflow.studies.cache import Cache

REPOSITORY = Path(__file__).parents[1]


def timed_study(project: Path) -> float:
    """Run the study, and return the command's wall time."""
    command = [sys.executable, "-m", "kedro", "run", "--pipelines", "study"]
    started = time.perf_counter()
    subprocess.run([*command, "--params", "study=many.yml"], cwd=project, check=True)
    return time.perf_counter() - started


def main() -> None:
    """Print both measurements."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=100)
    parser.add_argument("--epochs", type=int, default=17, help="set so that a run takes 5 s")
    options = parser.parse_args()

    with tempfile.TemporaryDirectory() as folder:
        project = Path(folder)
        shutil.copytree(REPOSITORY / "conf/base", project / "conf/base")
        for name in ("conf/logging.yml", "pyproject.toml"):
            shutil.copy(REPOSITORY / name, project / name)
        for name in ("conf/local", "src"):
            (project / name).mkdir()
        base = {"hope.epochs": options.epochs, "hope.patience": options.epochs}
        (project / "many.yml").write_text(
            json.dumps({"base": base, "seeds": [*range(options.runs)]})
        )

        wall, rerun = timed_study(project), timed_study(project)
        cache = Cache(project / "data/09_study_cache")
        costs = [cache.receipt(job.name).costs[job.name] for job in cache.folder.glob("*-*")]

    work, workers = sum(cost.seconds for cost in costs), len({cost.worker for cost in costs})
    print(
        f"\n{options.runs} runs of {work / options.runs:.2f} s on {workers} workers: {wall:.1f} s"
    )
    print(f"Bookkeeping: {1 - work / workers / wall:.1%}")
    print(f"Rerun of the finished study: {rerun:.1f} s")


if __name__ == "__main__":
    main()
