"""What CHoE promises under either kind of expert."""

from dataclasses import fields

import numpy as np
import pandas as pd
import pytest

import hetero_experts as hx
from hetero_experts.storage import fingerprint
from tests.generated import graph_of, league, library, library_tables

GRAPH, LABELS = library()
SHOTS = LABELS.groupby(LABELS).head(5)


@pytest.fixture(scope="module", params=["default", "paper"])
def pool(request, tmp_path_factory):
    """One that has been through a file."""
    folder = tmp_path_factory.mktemp("pool")
    small = hx.ExpertPool(
        request.param, epochs=20, feature_dim=16, hidden_dim=32, structure_below=32
    )
    small.fit(league(), "player").save(folder)
    return hx.load_model(folder)


def accuracy(pool, graph, labels, shots, node_type="paper", **settings):
    model = hx.FewShotClassifier(pool, **settings).fit(graph, node_type, shots)
    return (model.predict(graph, labels.index) == labels).mean()


def test_pretraining_lowers_the_loss(pool):
    assert pool.history["loss"].iloc[-3:].mean() < pool.history["loss"].iloc[:3].mean()


def test_labels_change_nothing_but_the_prompts_and_classifier(pool):
    before = fingerprint(pool.state)
    one, other = (
        hx.FewShotClassifier(pool).fit(GRAPH, "paper", shots).state
        for shots in (SHOTS, LABELS.groupby(LABELS).tail(5))
    )
    prints = {f.name: {fingerprint(getattr(s, f.name)) for s in (one, other)} for f in fields(one)}
    assert [name for name, seen in prints.items() if len(seen) > 1] == ["prompts", "shots"]
    assert one.router.weights.shape[::2] == (2, 3)  # the target's paths, and the source's
    assert fingerprint(pool.state) == before
    for name, tensor in pool.state.pool.experts.state_dict().items():
        assert np.array_equal(tensor, pool.state.pool.weights[name])


def test_fitting_on_other_ids_in_another_order_changes_no_score(pool):
    tables = [table.sample(frac=1, random_state=1) for table in library_tables()]
    names = dict(zip(LABELS.index, np.random.default_rng(0).permutation(LABELS.index), strict=True))
    graph = graph_of(*(table.assign(doi=table["doi"].map(names)) for table in tables))
    shuffled = accuracy(pool, graph, LABELS.rename(names), SHOTS.rename(names))
    assert shuffled == pytest.approx(accuracy(pool, GRAPH, LABELS, SHOTS), abs=0.03)
    assert shuffled > 0.85


def test_rows_and_ids_sorted_by_class_give_nothing_away(pool):
    rng, nodes = np.random.default_rng(0), np.arange(600)
    links = pd.DataFrame({"paper": nodes.repeat(2), "author": rng.integers(500, size=1200)})
    graph = hx.Graph.from_frames(edges={("paper", "by", "author"): links})
    labels = pd.Series(nodes // 200)
    assert accuracy(pool, graph, labels, labels.groupby(labels).sample(5, random_state=0)) < 0.45


def test_the_control_without_experts_needs_no_pretraining(pool, tmp_path):
    untrained = hx.ExpertPool(
        pool.settings.preset, epochs=0, feature_dim=16, structure_below=32
    ).fit(GRAPH, "paper")
    one, other = (
        hx.FewShotClassifier(each, use_experts=False).fit(GRAPH, "paper", SHOTS)
        for each in (pool, untrained)
    )
    other.save(tmp_path)
    pd.testing.assert_frame_equal(
        one.predict_proba(GRAPH), hx.load_model(tmp_path).predict_proba(GRAPH)
    )
    assert (one.predict(GRAPH) == LABELS).mean() > 0.6


def test_it_takes_one_relation_within_a_type_and_isolated_nodes(pool):
    ring = [(node, node // 20 * 20 + (node + hop) % 20) for node in range(40) for hop in (1, 4, 9)]
    graph = hx.Graph.from_frames(
        {"user": pd.DataFrame(index=range(43))}, {("user", "knows", "user"): pd.DataFrame(ring)}
    )
    labels = pd.Series(np.arange(40) // 20)
    model = hx.FewShotClassifier(pool).fit(graph, "user", labels[::7])
    assert np.isfinite(model.predict_proba(graph)).all(axis=None)
    assert (model.predict(graph, labels.index) == labels).mean() > 0.9


@pytest.fixture(scope="module")
def default_pool():
    return hx.ExpertPool(epochs=10).fit(league(), "player")


def test_the_default_finds_a_class_that_only_attributes_tell(default_pool):
    rng, (papers, authorship, topics) = np.random.default_rng(0), library_tables(300)
    labels = pd.Series(np.arange(300) % 3, papers["doi"])
    attributes = pd.DataFrame(
        rng.normal(size=(300, 40)) + 2 * np.eye(3).repeat(4, 1)[labels] @ np.eye(12, 40),
        labels.index,
    )
    edges = {("paper", "by", "author"): authorship, ("paper", "about", "topic"): topics}
    graph = hx.Graph.from_frames({"paper": attributes}, edges)
    assert accuracy(default_pool, graph, labels, labels[:15]) > 0.9


def test_the_default_tells_thirty_classes_apart_beside_a_hub_of_all_nodes(default_pool):
    rng, nodes = np.random.default_rng(0), np.arange(900)
    labels = pd.Series(nodes % 30)
    authors = 10 * (nodes % 30).repeat(3) + rng.integers(10, size=2700)
    edges = {
        ("paper", "by", "author"): pd.DataFrame({"paper": nodes.repeat(3), "author": authors}),
        ("paper", "in", "world"): pd.DataFrame({"paper": nodes, "world": 0}),
    }
    graph = hx.Graph.from_frames(edges=edges)
    assert accuracy(default_pool, graph, labels, labels[:90], max_density=1) > 0.95


@pytest.mark.parametrize(
    ("of_pool", "of_tuning"),
    [
        ({"structure": False}, {}),
        ({"layers": 2, "restarts": 0.1, "widths": 4}, {"refinements": 0, "sharpness": 0}),
        ({}, {"classifier": "linear"}),
        ({"experts": "attention", "hidden_dim": 32}, {"classifier": "prototypes"}),
    ],
    ids=str,
)
def test_the_parts_combine(of_pool, of_tuning, tmp_path):
    pool = hx.ExpertPool(epochs=2, feature_dim=16, **of_pool).fit(league(), "player")
    hx.FewShotClassifier(pool, **of_tuning).fit(GRAPH, "paper", SHOTS).save(tmp_path)
    model = hx.load_model(tmp_path)
    assert (model.predict(GRAPH) == LABELS).mean() > 0.8
    assert model.explain(GRAPH).mean().idxmax() == "paper-author-paper"


def planted(classes, rng):
    """Three authors for each paper, of whom nine in ten keep to its class."""
    papers = np.arange(len(classes)).repeat(3)
    fields = np.where(
        rng.random(len(papers)) < 0.9, classes[papers], rng.integers(3, size=len(papers))
    )
    return pd.DataFrame(
        {"paper": papers, "author": 30 * fields + rng.integers(30, size=len(papers))}
    )


@pytest.mark.parametrize(("topics", "each"), [(200, 1), (1000, 30)])
def test_a_noisy_relation_neither_misleads_the_default_nor_explains_it(default_pool, topics, each):
    rng, labels = np.random.default_rng(0), pd.Series(np.arange(600) % 3)
    noise = {"paper": labels.index.repeat(each), "topic": rng.integers(topics, size=600 * each)}
    edges = {
        ("paper", "by", "author"): planted(labels.to_numpy(), rng),
        ("paper", "about", "topic"): pd.DataFrame(noise),
    }
    graph = hx.Graph.from_frames(edges=edges)
    model = hx.FewShotClassifier(default_pool).fit(graph, "paper", labels[:15])
    assert (model.predict(graph, labels.index) == labels).mean() > 0.9
    support = model.explain(graph).mean()
    assert support["paper-author-paper"] > 5 * abs(support["paper-topic-paper"])


def test_nodes_of_which_nothing_is_known_neither_teach_nor_get_a_confident_answer(default_pool):
    labels = pd.Series(np.arange(600) % 3)
    edges = {("paper", "by", "author"): planted(labels[:300].to_numpy(), np.random.default_rng(0))}
    graph = hx.Graph.from_frames({"paper": pd.DataFrame(index=labels.index)}, edges)
    shots = pd.concat([labels[:9], labels[300:330:3]])  # ten isolated ones, all of one class
    model = hx.FewShotClassifier(default_pool).fit(graph, "paper", shots)
    assert (model.predict(graph)[:300] == labels[:300]).mean() > 0.9
    np.testing.assert_allclose(model.predict_proba(graph)[300:], 1 / 3, atol=1e-6)
