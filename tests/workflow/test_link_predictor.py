"""One contract holds for every backbone and head on a link task."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from sklearn.metrics import roc_auc_score

import hetero_experts as hx
from hetero_experts.data.graphs.graph import Relation
from hetero_experts.data.tasks.dataset import Dataset
from hetero_experts.data.tasks.links import LinkTask
from hetero_experts.learning.hope import inputs, link_model, ranking
from hetero_experts.learning.hope.registry import BACKBONES, HEADS
from tests.generated import KNOWS, PLAYS, listening_graph, listening_tables

DATA = Dataset(listening_graph(*listening_tables()), LinkTask(Relation(*PLAYS)))
GRAPH, TEST = DATA.graph, DATA.pairs("test", "uniform")
SMALL = {"hidden_dim": 16, "epochs": 25, "learning_rate": 0.02, "averaging": 0.5}
SMALL |= {"dropout": 0.1, "input_dropout": 0.0, "embedding_dim": 8, "supervision": 0.3}


def fit(backbone="sehgnn", head="hope", graph=GRAPH, relation=PLAYS, **settings):
    return hx.LinkPredictor(backbone, head, **SMALL | settings).fit(graph, relation)


def auc(model, graph=GRAPH, test=TEST):
    return roc_auc_score(test["label"], model.predict_proba(graph, test))


@pytest.fixture(scope="module", params=[(b, h) for b in BACKBONES for h in HEADS], ids=str)
def model(request):
    # Without label channels, all that it knows comes through the backbone and the head.
    return fit(*request.param, label_hops=0)


@pytest.fixture(scope="module")
def default():
    return fit()


def test_it_learns_the_planted_scenes(model):
    assert auc(model) > 0.75


def test_a_probability_depends_on_neither_the_batch_nor_row_order(model, monkeypatch):
    together = model.predict_proba(GRAPH, TEST)
    monkeypatch.setattr(inputs, "INFERENCE_BATCH", 50)
    monkeypatch.setattr(link_model, "_SCORED_PAIRS", 50)
    singly = pd.concat(model.predict_proba(GRAPH, TEST[n : n + 1]) for n in range(5))
    pd.testing.assert_series_equal(singly, together[:5], atol=1e-4)
    shuffled = listening_graph(
        *(each.sample(frac=1, random_state=0) for each in listening_tables())
    )
    np.testing.assert_allclose(
        model.predict_proba(shuffled, TEST), model.predict_proba(DATA.whole, TEST), atol=1e-4
    )
    assert model.predict_proba(GRAPH, TEST[:0]).empty


def test_a_saved_model_gives_the_same_probabilities(model, tmp_path):
    model.save(tmp_path)
    assert (
        hx.load_model(tmp_path).predict_proba(GRAPH, TEST).equals(model.predict_proba(GRAPH, TEST))
    )


@pytest.mark.parametrize("backbone", ["nars", "rgat"])
def test_the_seed_decides_the_result(backbone):
    first, again, other = (
        fit(backbone, epochs=2, seed=seed).predict_proba(GRAPH, TEST) for seed in (1, 1, 2)
    )
    assert first.equals(again)
    assert not first.equals(other)


def test_recommendations_are_the_likeliest_new_pairs(default, monkeypatch):
    monkeypatch.setattr(ranking, "_BLOCK_PAIRS", 250)
    users, known = ["u7", "u3", "u50"], set(map(tuple, DATA.pairs("train").values))
    table = default.recommend(GRAPH, users, k=4)
    assert table["source"].tolist() == np.repeat(users, 4).tolist()
    assert table["rank"].tolist() == [1, 2, 3, 4] * 3
    for user, own in table.groupby("source"):
        new = pd.DataFrame((user, song) for song in GRAPH.ids["song"] if (user, song) not in known)
        best = default.predict_proba(GRAPH, new).nlargest(4)
        np.testing.assert_allclose(own["probability"], best, atol=1e-5)
    assert len(default.recommend(GRAPH, "u7", k=999)) == 120 - sum(u == "u7" for u, _ in known)
    assert default.recommend(GRAPH, []).empty


def test_links_within_one_type():
    data = Dataset(DATA.whole, LinkTask(Relation(*KNOWS)))
    model = fit(graph=data.graph, relation="knows")
    assert auc(model, data.graph, data.pairs("test", "uniform")) > 0.85
    table, known = model.recommend(data.graph, k=200), data.pairs("train")
    assert (table["source"] != table["target"]).all()
    assert table.merge(known.set_axis(["target", "source"], axis=1)).empty


def test_explanations_speak_for_true_pairs_and_against_false_ones(default):
    total = default.explain(GRAPH, TEST).sum(axis=1)
    assert total[TEST["label"]].mean() > 0 > total[~TEST["label"]].mean()


@pytest.mark.parametrize("method", ["svd", "complex"])
def test_training_edges_are_no_shortcut(method):
    """On random edges nothing can be learned, unless an edge shows in its own ends' features."""
    pairs = pd.DataFrame(np.random.default_rng(0).integers(150, size=(3000, 2)))
    graph = hx.Graph.from_frames(edges={PLAYS: pairs})
    model = fit(graph=graph, method=method, embedding_dim=64, epochs=8, patience=8)
    assert model.history["training_loss"].min() > 0.55


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda model: hx.LinkPredictor().fit(GRAPH, "play"), "Did you mean 'plays'"),
        (lambda model: hx.LinkPredictor().recommend(GRAPH), "not fitted"),
        (lambda model: model.predict_proba(GRAPH, [("u1", "s1")]), "as a DataFrame"),
        (lambda model: model.predict_proba(GRAPH, TEST[["target", "source"]]), "no 'user' with"),
        (lambda model: model.recommend(GRAPH, k=0), "at least 1"),
    ],
)
def test_misuse_is_refused_with_the_cause(default, attempt, message):
    with pytest.raises(hx.InputError, match=message):
        attempt(default)


def test_no_pair_that_another_relation_links_is_recommended(default):
    plays, tags, friends = listening_tables()
    tagged = pd.DataFrame({"song": ["s1", "s2"], "user": "u0"})
    graph = listening_graph(plays, pd.concat([tags, tagged]), friends)
    expected = set(graph.ids["song"]) - {"s1", "s2", *plays.query("user == 'u0'")["song"]}
    assert set(default.recommend(graph, ["u0"], k=1000)["target"]) == expected


@given(arrays(np.float32, (3, 7), elements=st.sampled_from([-np.inf, 0, 1, 2])), st.integers(1, 9))
def test_the_highest_are_those_of_a_stable_sort(values, k):
    order = (np.argsort(-values, kind="stable")[:, :k] + 7 * np.arange(3)[:, None]).ravel()
    assert ranking._highest(values, k).tolist() == [n for n in order if values.flat[n] > -np.inf]
