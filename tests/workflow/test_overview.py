import numpy as np
import pandas as pd
import pytest

import hetero_experts as hx
from hetero_experts import storage
from hetero_experts.data.channels.plan import plan_channels
from hetero_experts.data.graphs.graph import Relation
from hetero_experts.data.tasks.links import split_training
from hetero_experts.data.tasks.targets import encode_labels
from hetero_experts.learning.embeddings import fit_embeddings
from hetero_experts.learning.hope.inputs import Prepared
from hetero_experts.workflow.overview.describe import describe
from hetero_experts.workflow.overview.footprint import estimate_channels
from hetero_experts.workflow.presets import resolve_settings
from tests.generated import PLAYS, library, listening_graph, listening_tables


def real_bytes(graph, ends, training, settings):
    plan = plan_channels(graph, ends, (), settings.channels)
    prepared = Prepared.of(graph, plan, fit_embeddings(graph, plan, settings.embeddings), training)
    return plan, sum(a.nbytes for a in [*prepared.features.values(), *prepared.labels.values()])


@pytest.mark.parametrize("backbone", ["sehgnn", "nars", "rgcn"])
def test_the_memory_estimate_is_that_of_the_channels(backbone):
    graph, labels = library()
    settings = resolve_settings({"hope": {"backbone": backbone}})
    _, real = real_bytes(graph, ["paper"], encode_labels(graph, "paper", labels), settings)
    found = describe(graph, "paper", labels, backbone=backbone)
    assert found.channels["bytes"].sum() == pytest.approx(real, rel=0.02)


def test_the_estimate_follows_wide_attributes():
    labels = pd.Series(np.arange(400) % 2)
    for width in 256, 257:
        table = pd.DataFrame(np.random.default_rng(0).normal(size=(400, width)))
        graph = hx.Graph.from_frames({"paper": table})
        training = encode_labels(graph, "paper", labels)
        _, real = real_bytes(graph, ["paper"], training, resolve_settings())
        found = describe(graph, "paper", labels)
        assert found.channels["bytes"].sum() == real
    assert found.attributes["column"].tolist()[19:] == ["19", "237 more"]


def test_the_estimate_of_a_link_task_counts_its_pairs():
    whole, settings, ends = listening_graph(*listening_tables()), resolve_settings(), PLAYS[::2]
    split = split_training(whole, Relation(*PLAYS), settings.split)
    graph = split.training_graph(whole)
    plan, real = real_bytes(graph, ends, split.train, settings)
    exact = estimate_channels(graph, plan, settings.embeddings, 0, len(split.train))
    assert exact["bytes"].sum() == real
    assert describe(whole, "plays").channels["bytes"].sum() == pytest.approx(real, rel=0.03)


def test_degrees_classes_and_blanks_are_counted():
    papers = pd.DataFrame({"year": [1, None, 3, 4], "tags": [["a"], [], None, ["b"]]})
    edges = {("paper", "by", "author"): pd.DataFrame({"p": [0, 0, 0, 1], "a": list("xyzx")})}
    graph = hx.Graph.from_frames({"paper": papers}, edges)
    found = describe(graph, "paper", pd.Series(["b", "a", "b", None]))
    assert found.degrees.iloc[:, 1:].to_numpy().tolist() == [
        ["paper", 0.5, 0, 3, 3],
        ["author", 0, 1, 2, 2],
    ]
    assert found.classes.to_numpy().tolist() == [["b", 2, 2 / 3], ["a", 1, 1 / 3]]
    assert found.attributes[["kind", "blank"]].to_numpy().tolist() == [
        ["number", 0.25],
        ["list", 0.5],
    ]


@pytest.mark.parametrize("task", [False, True])
def test_it_survives_storage(tmp_path, task):
    graph, labels = library()
    found = describe(graph, *(("paper", labels) if task else ()))
    storage.save(found, tmp_path / "overview")
    loaded = storage.load(tmp_path / "overview")
    assert (str(loaded), loaded._repr_html_()) == (str(found), found._repr_html_())
    assert ("channels" in set(loaded.summary()["section"])) == task


def test_a_large_schema_prints_briefly_and_its_text_is_escaped():
    labels = pd.Series([f"<b>{number % 30}" for number in range(120)])
    papers = pd.DataFrame({f"<b>{n}": labels + "!" for n in range(8)})
    pairs = pd.DataFrame({"p": [0, 0, 1], "a": [0, 0, 1]})
    edges = {("<b>", f"<b>{n}", f"<b>{n}"): pairs for n in range(12)}
    found = describe(hx.Graph.from_frames({"<b>": papers}, edges), "<b>", labels, hops=1)
    assert len(found.warnings) == 8
    assert len(str(found).splitlines()) <= 25
    assert found.warnings[0] in str(found)
    page = found._repr_html_()
    assert "<b>" not in page
    assert "&lt;b&gt;" in page
    assert page.count("<section") == 7


def test_bad_input_is_named():
    graph, labels = library()
    with pytest.raises(hx.InputError, match="Did you mean 'paper'"):
        describe(graph, "papers")
    with pytest.raises(hx.InputError, match="Labels belong to one node type"):
        describe(graph, labels=labels)
    with pytest.raises(hx.InputError, match="holds the label"):
        describe(hx.Graph.from_frames({"paper": labels.to_frame()}), "paper", labels)
