"""Measure what a user's own tables get by default: accuracy, new nodes and calibration.

    python benchmarks/own_tables.py [--seeds 5] [accuracy new_nodes calibration]

OpenFlights' files are looked up in ``$HETERO_EXPERTS_DATA/openflights``. Each figure is a mean and
standard deviation over seeds, on test labels. The seed also draws the split, unless it is official.
"""

import argparse
import logging
import os
import shutil
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

import hetero_experts as hx
from hetero_experts.config import SplitSettings
from hetero_experts.data.metapaths.paths import degrees
from hetero_experts.data.tasks.dataset import Dataset
from hetero_experts.data.tasks.nodes import Split
from hetero_experts.data.tasks.past import Past
from hetero_experts.workflow.evaluation.scoring import score_classifier

Rows = Iterator[tuple[str, dict[str, float]]]


def openflights() -> Dataset:
    """Read the files through the example in the docs."""
    with TemporaryDirectory() as folder:
        for name in ("airports.dat", "routes.dat"):
            shutil.copy(Path(os.environ["HETERO_EXPERTS_DATA"], "openflights", name), folder)
        example = Path(__file__).parents[1] / "docs/examples/openflights.yml"
        return hx.load_dataset(shutil.copy(example, folder))


def score(data: Dataset, split: Split, seed: int, fit_on: hx.Graph, **settings: int) -> dict:
    """Fit on one graph, and score on the whole."""
    model = hx.NodeClassifier(seed=seed, **settings)
    model.fit(fit_on, data.node_type, split.train, split.validation)
    probabilities, degree = model.predict_proba(data.graph), degrees(data.graph, data.node_type)
    return score_classifier("", probabilities, model.rule, split, degree, model.thresholds).metrics


def accuracy(seed: int) -> Rows:
    """OpenFlights at 60/40, with and without the vote, and the planes."""
    airports, planes = openflights(), hx.load_dataset("planes")
    for name, data, test, settings in [
        ("OpenFlights", airports, 0.4, {}),
        ("OpenFlights, `hope.voters=0`", airports, 0.4, {"voters": 0}),
        ("`planes`", planes, 0.2, {}),
    ]:
        split = data.task.split(SplitSettings(test=test, seed=seed - 1))
        yield name, score(data, split, seed, data.graph, **settings)


def new_nodes(seed: int) -> Rows:
    """The same test nodes, present in the graph that is fitted on, or added afterwards."""
    for name in ("dblp", "planes"):
        data = hx.load_dataset(name)
        split = data.task.split(SplitSettings(seed=seed - 1))
        graph, own = data.graph, data.node_type
        earlier = _keep(graph, {own: ~graph.ids[own].isin(split.test.index)})
        others = earlier.ids.keys() - {own}
        earlier = _keep(earlier, {each: degrees(earlier, each).to_numpy() > 0 for each in others})
        for when, fit_on in {"present": graph, "added later": earlier}.items():
            yield f"`{name}`, test nodes {when}", score(data, split, seed, fit_on)


def calibration(seed: int) -> Rows:
    """HGB's graphs, on their official splits."""
    for name in ("hgb_dblp", "hgb_acm", "hgb_imdb"):
        data = hx.load_dataset(name)
        yield f"`{name}`", score(data, data.task.split(SplitSettings()), seed, data.graph)


def _keep(graph: hx.Graph, masks: dict[str, np.ndarray]) -> hx.Graph:
    rows = {name: np.arange(len(ids))[masks.get(name, ...)] for name, ids in graph.ids.items()}
    return Past(rows, {}).with_later_edges(graph)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (accuracy, new_nodes, calibration)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--seeds", type=int, default=5)
    arguments = parser.parse_args()
    logging.disable(logging.WARNING)
    print("| Graph | Micro-F1 | Macro-F1 | Calibration error |\n|---|--:|--:|--:|")
    for part in arguments.parts:
        rows = [row for seed in range(1, arguments.seeds + 1) for row in parts[part](seed)]
        table = pd.DataFrame([row[1] for row in rows], [row[0] for row in rows])
        columns = ["micro_f1", "macro_f1", "calibration_error"]
        for name, runs in table[columns].groupby(level=0, sort=False):
            cells = (f"{runs[each].mean():.4f} ± {runs[each].std():.4f}" for each in columns)
            print(f"| {name} | {' | '.join(cells)} |", flush=True)
