"""No registered model can see a test label, and each repeats itself in another process.

That fitted models ignore batch size, row order and the subset asked for is in their contracts,
``test_estimators.py`` and ``test_link_predictor.py``.
"""

import os
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from multiprocessing import get_context

import numpy as np
import pandas as pd
import pytest
import torch

import hetero_experts as hx
from hetero_experts.data.graphs.graph import Relation
from hetero_experts.data.tasks.links import LinkTask
from hetero_experts.data.tasks.nodes import NodeTask
from hetero_experts.data.tasks.pairs import Pairs
from tests.generated import PLAYS, library
from tests.trust.stages import FEW_SHOT, NETWORKS, SUPERVISED, run_stages

GRAPH, FIELDS = library(240)
SHUFFLED = pd.Series(np.random.default_rng(0).permutation(FIELDS), FIELDS.index)
PARTS = {"train": FIELDS.index[:90], "validation": FIELDS.index[90:120], "test": FIELDS.index[120:]}
NODE_SETTINGS = {"hope.epochs": 8, "baseline.epochs": 8, "choe.protocol": "split"}
CASES = [("nodes", name) for name in SUPERVISED | FEW_SHOT] + [("links", n) for n in NETWORKS]


def on_nodes(name, labels, *outputs, **changes):
    task = NodeTask("paper", labels, {"official": PARTS})
    return run_stages(name, GRAPH, task, NODE_SETTINGS | changes, *outputs)


def on_links(name, other_tests):
    """Listeners who play songs at random. The test edges are in the graph that is read."""
    cells = np.random.default_rng(0).permutation(60 * 80)
    test = cells[1000:1300] if other_tests else cells[700:1000]
    users, songs = np.divmod(np.concatenate([cells[:700], test]), 80)
    graph = hx.Graph.from_frames(edges={PLAYS: pd.DataFrame({"user": users, "song": songs})})
    task = LinkTask(Relation(*PLAYS), Pairs.of(*np.divmod(test, 80), true=True))
    return run_stages(name, graph, task, {"hope.epochs": 3}, "predictions", "scores")


@cache
def outcome(kind, name, other_tests=False):
    """The predictions that no test label may bear on, and the test scores."""
    if kind == "links":
        made = on_links(name, other_tests)
        return made["predictions"].query("split == 'validation'"), made["scores"].metrics
    labels = SHUFFLED.mask(SHUFFLED.index.isin(PARTS["test"]) & other_tests, FIELDS)
    made = on_nodes(name, labels, "predictions", "scores")
    return made["predictions"], made["scores"].metrics


@pytest.fixture(scope="module")
def elsewhere():
    """Another process, with as many threads and another order of its sets."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTHONHASHSEED", str(os.getpid()))
        threads = {"initializer": torch.set_num_threads, "initargs": [torch.get_num_threads()]}
        with ProcessPoolExecutor(1, get_context("spawn"), **threads) as pool:
            yield pool


@pytest.mark.parametrize(("kind", "name"), CASES)
def test_noise_scores_at_chance_and_other_test_labels_in_another_process_change_nothing(
    kind, name, elsewhere
):
    other = elsewhere.submit(outcome, kind, name, True)
    predictions, scores = outcome(kind, name)
    # Three standard deviations: of 120 guesses among three classes, and of 300 pairs' AUC.
    metric, chance, margin = (
        ("micro_f1", 1 / 3, 0.13) if kind == "nodes" else ("uniform_auc", 0.5, 0.075)
    )
    assert scores[metric] == pytest.approx(chance, abs=margin)
    their_predictions, their_scores = other.result()
    pd.testing.assert_frame_equal(their_predictions, predictions, check_exact=True)
    assert their_scores != scores


@pytest.mark.parametrize("name", [name for name in NETWORKS if name.endswith("hope")] + ["paper"])
def test_label_channels_never_return_a_node_its_own_label(name):
    def channels(labels):
        return np.hstack(list(on_nodes(name, labels, "label_channels")["label_channels"].values()))

    before = channels(FIELDS)
    for row in (0, 41, 89):
        labels = FIELDS.copy()
        labels.iloc[row] = "maths" if labels.iloc[row] != "maths" else "physics"
        moved = (channels(labels) != before).any(axis=1)
        assert moved.sum() > 10
        assert not moved[row]


def test_self_training_sees_no_test_label_either():
    one, other = (
        on_nodes("sehgnn-hope", labels, "predictions", **{"hope.stages": 2})["predictions"]
        for labels in (FIELDS, FIELDS.mask(FIELDS.index.isin(PARTS["test"]), SHUFFLED))
    )
    assert one.equals(other)


@pytest.mark.parametrize("name", ["choe-default", "dgi"])
def test_a_users_own_parts_bind_the_drawn_shots(name, tmp_path):
    papers = FIELDS.to_frame().assign(fold=np.where(np.arange(240) < 120, "train", "test"))
    papers.to_csv(tmp_path / "papers.csv")
    (tmp_path / "graph.yml").write_text(
        "nodes: {paper: {file: papers.csv, id: doi}}\n"
        "task: {classify: {type: paper, label: field, parts: fold}}"
    )
    settings = {"choe.trials": 2, "choe.shots": int(FIELDS[:120].value_counts().min())}
    made = run_stages(name, GRAPH, hx.load_dataset(tmp_path).task, settings, "scores")
    shots = made.get("shots") or made["choe.shots"]
    assert shots.rows.max() < 120
    assert len(shots.classes) == 3
    assert made["scores"].table["nodes"].iloc[0] == 120
