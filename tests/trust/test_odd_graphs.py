"""An odd graph gets finite probabilities and a report from every model, or a clear refusal."""

import numpy as np
import pandas as pd
import pytest

import hetero_experts as hx
from hetero_experts.data.graphs.graph import Relation
from hetero_experts.data.tasks.links import LinkTask
from hetero_experts.data.tasks.nodes import NodeTask
from hetero_experts.workflow.report import render_run_report
from tests.trust.stages import (
    CHOE,
    EMBEDDINGS,
    FEW_SHOT,
    METHOD_NAMES,
    NETWORKS,
    method_of,
    run_stages,
)

IN, KNOWS = ("item", "in", "group"), ("item", "knows", "item")
ITEMS = np.arange(24)
QUICK = {"hope.epochs": 1, "baseline.epochs": 1, "choe.shots": 1, "choe.trials": 2}
QUICK |= {"baseline.pretraining_epochs": 1, "pretraining.epochs": 1}
BACKBONES = [name for name in NETWORKS if name.endswith("-hope")]
MODELS = [*BACKBONES, "sehgnn-top2", *EMBEDDINGS.keys() - {"svd"}, *FEW_SHOT]


def pairs(sources, targets):
    return pd.DataFrame({"source": sources, "target": targets})


def graph_with(edges=None, items=ITEMS, **columns):
    """Each item is in two of eight groups, unless ``edges`` says otherwise."""
    groups = pairs(np.tile(items, 2), np.concatenate([items % 8, (items // 3 + 1) % 8]))
    return hx.Graph.from_frames(
        {"item": pd.DataFrame(columns, items)}, {IN: groups} | (edges or {})
    )


NOTHING = pairs(ITEMS[:0], ITEMS[:0])
ODD = {
    "one meta-path": lambda: graph_with(),
    "empty relations": lambda: graph_with({KNOWS: NOTHING, ("item", "has", "tag"): NOTHING}),
    "isolated nodes": lambda: graph_with({IN: pairs(np.tile(ITEMS[:8], 3), ITEMS // 5)}),
    "a hub": lambda: graph_with({KNOWS: pairs(0, ITEMS), ("item", "at", "hub"): pairs(ITEMS, 0)}),
    "constant and blank columns": lambda: graph_with(
        one=1.0, same="a", blank=np.nan, none=None, lists=[[]] * len(ITEMS), size=ITEMS % 5
    ),
    "only such columns": lambda: graph_with(one=1.0, blank=np.nan, none=None),
    "fewer nodes than components": lambda: graph_with(items=ITEMS[:6], size=ITEMS[:6] ** 2),
}


def classify(name, graph, classes=2, **changes):
    labels = pd.Series(graph.ids["item"] % classes, graph.ids["item"])
    task = NodeTask("item", labels)
    return task, run_stages(name, graph, task, QUICK | changes, "predictions", "findings")


def check(name, graph, task, made):
    assert made["predictions"].select_dtypes("floating").stack().between(0, 1.000001).all()
    assert not made["predictions"].isna().any(axis=None)
    if name in ("sehgnn-hope", *CHOE):
        findings = [made["findings"] if each == method_of(name) else None for each in METHOD_NAMES]
        about = {"dataset": "odd", "source": "league", "preset": "default", "seed": 1} | QUICK
        assert "Test" in render_run_report(graph, task, made["target.split"], *findings, about)


@pytest.mark.parametrize("name", sorted(MODELS))
@pytest.mark.parametrize("oddity", ODD)
def test_nodes_are_classified(oddity, name):
    graph = ODD[oddity]()
    task, made = classify(name, graph)
    assert made["predictions"]["id"].tolist() == graph.ids["item"].tolist()
    check(name, graph, task, made)


@pytest.mark.parametrize("name", ["sehgnn-hope", "nars-hope", "rgat-hope", "rgsn-hope"])
@pytest.mark.parametrize("oddity", [each for each in ODD if "fewer" not in each])
def test_links_are_scored(oddity, name):
    graph, task = ODD[oddity](), LinkTask(Relation(*IN))
    check(name, graph, task, run_stages(name, graph, task, QUICK, "predictions", "findings"))


@pytest.mark.parametrize("name", NETWORKS)
def test_batches_of_one(name):
    graph = graph_with(items=ITEMS[:8])
    check(name, graph, *classify(name, graph, **{"hope.batch_size": 1}))


@pytest.mark.parametrize("name", [*BACKBONES, *EMBEDDINGS])
@pytest.mark.parametrize("columns", [{}, {"size": ITEMS % 5}], ids=["bare", "attributes"])
def test_a_graph_without_edges(name, columns):
    graph = graph_with({IN: NOTHING}, **columns)
    check(name, graph, *classify(name, graph))


@pytest.mark.parametrize("name", ["sehgnn-hope", *CHOE, "dgi"])
def test_one_class_is_refused(name):
    with pytest.raises(hx.InputError, match="two classes"):
        classify(name, graph_with(), classes=1)


@pytest.mark.parametrize("name", [*CHOE, "dgi"])
def test_the_few_shot_methods_refuse_a_graph_without_a_meta_path(name):
    with pytest.raises(hx.InputError, match="CHoE needs"):
        classify(name, graph_with({IN: NOTHING}))
