"""Time and peak memory of each stage, on generated graphs of the sizes in HOPE's Table 1.

    python -m benchmarks.scale [--scales 0.1 1] [mag yelp dblp choe]

Each run has a process of its own. The rows replace their like in ``docs/results/scale.csv``.
"""

import argparse
import os
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd
from kedro.framework.hooks import hook_impl
from kedro.pipeline import Node

import hetero_experts as hx
from benchmarks.files import write_ogb, write_tables
from benchmarks.meter import Meter
from benchmarks.projects import ROOT, new_project
from hetero_experts.config import unflatten
from hetero_experts.pipelines import STAGES, stage_of

RESULTS = ROOT / "docs/results/scale.csv"
Rows = list[dict[str, Any]]
Runs = Iterator[tuple[str, Rows]]


class Stages:
    """Books time and memory to stages. As a hook, it includes a node's loading and saving."""

    def __init__(self) -> None:
        self.rows: Rows = []
        self._stage, self._meter = "other", Meter()

    def enter(self, stage: str) -> None:
        """End one stage, and begin another."""
        if stage != self._stage:
            seconds, peak = self._meter.seconds, self._meter.peak / 1e9
            self.rows.append({"stage": self._stage, "seconds": seconds, "gigabytes": peak})
            self._stage, self._meter = stage, Meter()

    @hook_impl
    def before_dataset_loaded(self, node: Node) -> None:
        self.enter(stage_of(node))

    @hook_impl
    def after_pipeline_run(self) -> None:
        self.enter("other")


def apart(function: Callable[..., Any], *arguments: Any) -> Any:
    """Call a function in a new process."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def write(writer: Callable[..., Path], shape: str, scale: float, folder: Path) -> str:
    """Generate a data set's files."""
    return str(writer(hx.generate(shape, scale), folder))


def kedro_run(project: Path, method: str, first: str, params: dict[str, Any]) -> Rows:
    """Run one method from some stage on, and note its test score."""
    from kedro.framework.project import settings
    from kedro.framework.startup import bootstrap_project

    stages = Stages()
    os.chdir(project)
    bootstrap_project(project)
    with settings.SESSION_CLASS.create(runtime_params=unflatten(params)) as session:
        session._hook_manager.register(stages)
        session.run(list(STAGES[STAGES.index(first) :]), tags=[method])
        stages.enter("end")
        metrics = session.load_context().catalog.load(f"{method}.scores").metrics
    score = metrics.get("micro_f1", metrics.get("uniform_auc"))
    return [row | {"score": score} for row in stages.rows]


def mag(project: Path, scale: float) -> Runs:
    """From OGB's files to predictions, with one epoch."""
    params = {"dataset": apart(write, write_ogb, "mag", scale, project / "mag"), "hope.epochs": 1}
    params |= {"channels.hops": 2, "channels.label_hops": 2}
    yield "ogbn-mag, SeHGNN", apart(kedro_run, project, "hope", "ingestion", params)
    params |= {"hope.backbone": "rgsn", "hope.batch_size": 4096}
    yield "ogbn-mag, R-GSN", apart(kedro_run, project, "hope", "ingestion", params)


def yelp(project: Path, scale: float) -> Runs:
    """Link prediction from Parquet files. A backbone starts at the first stage that it changes."""
    params = {"dataset": apart(write, write_tables, "yelp", scale, project / "yelp")}
    params |= {
        "hope.epochs": 1,
        "channels.label_hops": 2,
        "split.max_supervision": round(scale * 100_000),
    }
    firsts = {"sehgnn": "ingestion", "hgamlp": "training", "nars": "metapaths"}
    firsts |= {"rgcn": "metapaths", "rgat": "training", "rgsn": "training"}
    for backbone, first in firsts.items():
        own = params | {"hope.backbone": backbone}
        yield f"Yelp links, `{backbone}`", apart(kedro_run, project, "hope", first, own)


def choe(project: Path, scale: float) -> Runs:
    """The default pool from `players`, and 10 trials on the target."""
    params = {"dataset": apart(write, write_tables, "papers", scale, project / "papers")}
    yield "CHoE", apart(kedro_run, project, "choe", "ingestion", params | {"choe.trials": 10})


def dblp(_: Path, scale: float) -> Runs:
    """Propagation alone, in Python."""
    yield "DBLP propagation", apart(propagate, scale)


def propagate(scale: float) -> Rows:
    """Every meta-path of up to two steps from the authors, on 64 random features."""
    from hetero_experts.config import ChannelSettings
    from hetero_experts.data.channels.plan import plan_channels
    from hetero_experts.data.channels.propagation import build_operators, propagate_features

    graph, rng = hx.generate("dblp", scale).graph, np.random.default_rng(0)
    features = {k: rng.random((len(ids), 64), dtype=np.float32) for k, ids in graph.ids.items()}
    stages = Stages()
    stages.enter("metapaths")
    settings = ChannelSettings(hops=2, label_hops=0, max_gigabytes=12)
    plan = plan_channels(graph, ["author"], (), settings)
    operators = build_operators(graph, plan)
    stages.enter("embeddings")
    propagate_features(plan, operators, features)
    stages.enter("end")
    return stages.rows[1:]


if __name__ == "__main__":
    jobs = {job.__name__: job for job in (mag, yelp, dblp, choe)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jobs", nargs="*", default=list(jobs))
    parser.add_argument("--scales", nargs="+", type=float, default=[0.1, 1])
    arguments = parser.parse_args()
    for job, scale in ((job, scale) for job in arguments.jobs for scale in arguments.scales):
        with TemporaryDirectory() as folder:
            for name, rows in jobs[job](new_project(Path(folder)), scale):
                by_stage = pd.DataFrame(rows).assign(run=name, scale=scale)
                by_stage = by_stage.groupby(["run", "scale", "stage"], sort=False)
                table = by_stage.max().assign(seconds=by_stage["seconds"].sum()).reset_index()
                print(table.round(3).to_string(index=False), flush=True)
                if RESULTS.exists():
                    others = pd.read_csv(RESULTS).query("run != @name or scale != @scale")
                    table = pd.concat([others, table])
                table.round(3).to_csv(RESULTS, index=False)
