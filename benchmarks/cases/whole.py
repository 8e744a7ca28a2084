"""From CSV files to predictions, each time in a new process: through Kedro, Python, and DGL.

The peer reads with pandas, embeds by scikit-learn's SVD, propagates features in DGL and trains the
plain network on the same meta-paths. It has no label channels, checks, calibration or report.
"""

import os
import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import hetero_experts as hx
from benchmarks.files import write_tables
from benchmarks.projects import ROOT, new_project
from benchmarks.race import OURS, REDUCED, Case, Outcome

PEER = "pandas, DGL and plain torch"
# Runs a module, and prints the peak memory at the end.
_MEASURED = """
import atexit, runpy, sys
from benchmarks.meter import Meter
atexit.register(lambda meter=Meter(): print(meter.peak))
sys.argv.pop(0)
runpy.run_module(sys.argv[0], run_name="__main__")
"""


def cases() -> Iterator[Case]:
    """This group."""
    for name, scale, epochs in ("`papers` / 200", 0.005, 20), ("`papers` / 10", 0.1, 2):
        with TemporaryDirectory() as folder:
            project = new_project(Path(folder))
            path = write_tables(hx.generate("papers", scale), project / "tables", "csv")
            yield from _cases(f"{name}, {epochs} epochs", project, path, epochs)


def _cases(name: str, project: Path, path: Path, epochs: int) -> Iterator[Case]:
    def script(*words: str) -> partial:
        return partial(_run, project, *words, str(path), str(epochs))

    def kedro(pipeline: str, precision: str) -> partial:
        params = f"dataset={path},hope.epochs={epochs},hope.patience={epochs},precision={precision}"
        return partial(_run, project, "kedro", "run", "--pipelines", pipeline, "--params", params)

    _run(project, "kedro", "run", "--pipelines", "ingestion")  # creates MLflow's store
    for action, pipeline in {"train": "hope", "predict": "prediction"}.items():
        title = "Training and predicting" if action == "train" else "Predicting with a saved model"
        precisions = (OURS, REDUCED) if action == "train" else (OURS,)
        peer = {PEER: script("benchmarks.peers.whole", action, OURS)}
        runs = {each: script("benchmarks.whole_in_python", action, each) for each in precisions}
        yield Case(f"{title}, Python", name, runs | peer, once=True)
        runs = {each: kedro(pipeline, each) for each in precisions}
        yield Case(f"{title}, `kedro run`", name, runs | peer, once=True)


def _run(project: Path, module: str, *words: str) -> Outcome:
    command = [sys.executable, "-c", _MEASURED, module, *words]
    environment = os.environ | {"PYTHONPATH": str(ROOT)}
    done = subprocess.run(command, cwd=project, env=environment, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(done.stdout + done.stderr)
    return Outcome(peak=int(done.stdout.split()[-1]))
