"""A saved model alone, on tables that it has not seen."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import hetero_experts as hx
from hetero_experts import storage
from tests.generated import graph_of, league, library, library_tables

GRAPH, LABELS = library()
PAPERS, AUTHORSHIP, TOPICS = library_tables()
WRITTEN_BY, ABOUT = ("paper", "written_by", "author"), ("paper", "about", "topic")
ATTRIBUTES = PAPERS.set_index("doi")[["pages", "language"]]


@pytest.fixture(scope="module")
def models():
    pool = hx.ExpertPool(epochs=1).fit(league(), "player")
    return {
        "many": hx.NodeClassifier(epochs=3).fit(GRAPH, "paper", LABELS),
        "few": hx.FewShotClassifier(pool).fit(GRAPH, "paper", LABELS[:40]),
        "links": hx.LinkPredictor(epochs=2).fit(GRAPH, WRITTEN_BY),
    }


def answer(model, graph, ids=None):
    if isinstance(model, hx.LinkPredictor):
        return model.recommend(graph, ids, k=2)
    return model.predict_proba(graph, ids)


def test_a_fresh_process_gives_the_same_answers_from_one_file(models, tmp_path):
    storage.save(GRAPH, tmp_path / "graph")
    for name, model in models.items():
        model.save(tmp_path / name)
        assert [path.name for path in (tmp_path / name).iterdir()] == ["model.safetensors"]
    script = f"""
import pathlib
import hetero_experts as hx
from hetero_experts import storage
models = {{name: hx.load_model(name) for name in {list(models)}}}
graph = storage.load(pathlib.Path("graph"))
answers = {{name: models[name].predict_proba(graph) for name in ("many", "few")}}
storage.save(answers | {{"links": models["links"].recommend(graph, k=2)}}, pathlib.Path("answers"))
"""
    subprocess.run([sys.executable, "-c", script], check=True, cwd=tmp_path)
    for name, theirs in storage.load(tmp_path / "answers").items():
        pd.testing.assert_frame_equal(theirs, answer(models[name], GRAPH), atol=1e-6)


def test_a_node_with_no_edges_and_an_unseen_category_gets_an_answer(models):
    lonely = pd.DataFrame({"doi": ["lonely"], "pages": [None], "language": ["eo"]})
    grown = graph_of(pd.concat([lonely, PAPERS]), AUTHORSHIP, TOPICS)
    alone = graph_of(lonely, AUTHORSHIP[:0], TOPICS[:0])
    for name, model in models.items():
        for graph in (grown,) if name == "links" else (grown, alone):
            numbers = answer(model, graph, ["lonely"]).select_dtypes(float)
            assert len(numbers)
            assert ((numbers > 0) & (numbers < 1)).all(axis=None)


@pytest.mark.parametrize(
    ("attributes", "edges", "difference"),
    [
        (ATTRIBUTES[["pages"]], {}, "The paper attribute 'language' is missing."),
        (ATTRIBUTES.assign(year=1), {}, "The paper attribute 'year' is new."),
        (ATTRIBUTES.assign(pages="many"), {}, "'pages' held numbers, and now holds text."),
        (
            ATTRIBUTES,
            {ABOUT: None},
            "The node type 'topic' is missing. The relation 'paper about topic' is missing.",
        ),
        (ATTRIBUTES, {("paper", "on", "topic"): TOPICS}, "The relation 'paper on topic' is new."),
    ],
)
def test_a_changed_schema_is_refused_with_the_difference(models, attributes, edges, difference):
    edges = {WRITTEN_BY: AUTHORSHIP, ABOUT: TOPICS} | edges
    graph = hx.Graph.from_frames(
        {"paper": attributes}, {key: table for key, table in edges.items() if table is not None}
    )
    for model in models.values():
        with pytest.raises(hx.InputError, match=difference):
            answer(model, graph)


def test_free_text_is_read_by_its_words():
    rng = np.random.default_rng(0)
    fillers = rng.choice([f"word{number}" for number in range(60)], (len(LABELS), 5))
    titles = [
        f"{' '.join(words)}: On {field}!" for words, field in zip(fillers, LABELS, strict=True)
    ]

    def graph(titles):
        papers = pd.DataFrame({"title": titles}, LABELS.index[: len(titles)])
        return hx.Graph.from_frames({"paper": papers}, {ABOUT: TOPICS[: len(titles)]})

    model = hx.NodeClassifier(epochs=30, learning_rate=0.02, averaging=0.5, hops=0, label_hops=0)
    model.fit(graph(titles), "paper", LABELS)
    new = graph(["PHYSICS, unheard of", "maths", "(Biology) word3 word4"])
    assert model.predict(new).tolist() == ["physics", "maths", "biology"]


@pytest.mark.parametrize("backbone", ["sehgnn", "nars", "rgcn"])
@pytest.mark.parametrize("several", [False, True])
def test_nodes_without_edges_go_by_their_attributes_or_else_by_the_prior(backbone, several):
    labels = LABELS.replace("physics", "maths")
    new = pd.DataFrame({"score": [0.0, 1.0]}, ["low", "high"])
    old = (labels == "maths").to_frame("score") + np.random.default_rng(0).normal(0, 0.2, (150, 1))
    labels = labels.map(lambda field: [field]) if several else labels

    def predict(columns):
        def graph(nodes):
            return hx.Graph.from_frames({"paper": nodes[columns]}, {WRITTEN_BY: AUTHORSHIP})

        model = hx.NodeClassifier(backbone, epochs=1).fit(graph(old), "paper", labels)
        return model.predict_proba(graph(pd.concat([old, new])), new.index)["maths"]

    np.testing.assert_allclose(predict(["score"]), [0, 1], atol=0.15)
    np.testing.assert_allclose(predict([]), 2 / 3, atol=0.01)


def test_neighbours_with_other_ids_are_refused_by_a_model_that_goes_by_them(models):
    renamed = AUTHORSHIP["author"].where(
        lambda each: each == "author-1", "X" + AUTHORSHIP["author"]
    )
    graph = graph_of(PAPERS, AUTHORSHIP.assign(author=renamed), TOPICS)
    with pytest.raises(hx.InputError, match="Keep the ids as they were"):
        models["few"].predict(graph)


def test_what_is_no_graph_is_named(models):
    data = hx.generate("papers", 1e-5)
    for call in (
        *(lambda graph, model=model: answer(model, graph) for model in models.values()),
        lambda graph: hx.NodeClassifier().fit(graph, "paper", LABELS),
        lambda graph: hx.LinkPredictor().fit(graph, WRITTEN_BY),
        lambda graph: hx.ExpertPool().fit(graph, "paper"),
        lambda graph: hx.FewShotClassifier(models["few"].pool).fit(graph, "paper", LABELS),
    ):
        with pytest.raises(hx.InputError, match=r"not Dataset\. Pass its \.graph"):
            call(data)


def test_measurements_are_no_classes():
    with pytest.raises(hx.InputError, match="Group them into classes"):
        hx.NodeClassifier().fit(GRAPH, "paper", pd.Series(np.arange(150) / 7, LABELS.index))
