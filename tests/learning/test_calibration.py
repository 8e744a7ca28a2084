"""Temperature scaling, reliability, and the vote of the nearest labelled nodes."""

import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

import hetero_experts as hx
from hetero_experts.learning.hope import nearest
from hetero_experts.learning.metrics.calibration import Calibration, calibration_error, reliability
from tests.generated import league, library


@pytest.mark.parametrize("independent", [False, True])
@pytest.mark.parametrize("scale", [0.3, 4.0])
def test_the_scale_that_made_the_labels_is_found(scale, independent):
    torch.manual_seed(0)
    logits = torch.randn(5000, 4)
    if independent:
        truth = logits.sigmoid().bernoulli().bool()
    else:
        truth = logits.softmax(1).multinomial(1) == torch.arange(4)
    calibration = Calibration.fit(logits / scale, truth.numpy(), independent=independent)
    assert calibration.scale == pytest.approx(scale, rel=0.06)


def test_labels_without_a_miss_do_not_promise_certainty():
    truth = np.eye(2, dtype=bool).repeat(20, 0)
    logits = torch.from_numpy(truth).float()
    scale = Calibration.fit(logits, truth).scale
    assert (scale * logits).softmax(1).max().item() == pytest.approx(41 / 42, abs=1e-3)


def test_the_calibration_error_on_a_worked_example():
    probabilities = np.array([[0.9, 0.1]] * 4 + [[0.45, 0.55]] * 2)
    truth = np.eye(2, dtype=bool)[[0, 0, 0, 1, 1, 1]]
    table = reliability(probabilities, truth, independent=False)
    assert table.to_numpy().tolist() == [[0.55, 1, 2], [0.9, 0.75, 4]]
    assert calibration_error(table) == pytest.approx((2 * 0.45 + 4 * 0.15) / 6)


def noisy_library():
    """A fifth of the labels are random, so the right confidence is about 0.85."""
    graph, labels = library(900)
    rng = np.random.default_rng(0)
    return graph, labels.mask(rng.random(900) < 0.2, rng.permutation(labels))


def test_a_classifier_is_as_confident_as_it_is_right():
    graph, labels = noisy_library()
    model = hx.NodeClassifier(hidden_dim=16, epochs=12, label_smoothing=0.5, learning_rate=0.02)
    model.fit(graph, "paper", labels[:300], labels[300:600])
    probabilities = model.predict_proba(graph, labels.index[600:])
    accuracy = (probabilities.idxmax(axis=1) == labels[600:]).mean()
    assert model.calibrated
    assert probabilities.max(axis=1).mean() == pytest.approx(accuracy, abs=0.06)


@pytest.mark.parametrize(("shots", "held_out"), [(40, 0), (5, 300)])
def test_so_is_a_few_shot_classifier_with_enough_labels(shots, held_out):
    graph, labels = noisy_library()
    pool = hx.ExpertPool(epochs=1).fit(league(), "player")
    given = labels[:300].groupby(labels).head(shots), labels[300:600] if held_out else None
    model = hx.FewShotClassifier(pool).fit(graph, "paper", *given)
    probabilities = model.predict_proba(graph, labels.index[600:])
    accuracy = (probabilities.idxmax(axis=1) == labels[600:]).mean()
    assert model.state.calibration.labels == (held_out or 3 * shots)
    assert probabilities.max(axis=1).mean() == pytest.approx(accuracy, abs=0.07)


def test_with_too_few_labels_it_says_so(caplog):
    graph, labels = library()
    model = hx.NodeClassifier(epochs=1).fit(graph, "paper", labels[:60])
    assert not model.calibrated
    assert "not calibrated: that takes 30 held-out labels" in caplog.text


@given(st.integers(0, 1000))
def test_the_vote_is_the_naive_one_without_a_nodes_own_label(seed):
    rng = np.random.default_rng(seed)
    measures, scales = rng.integers(4, size=(30, 2)).astype(float), np.array([1.0, 0.5])
    rows = np.sort(rng.choice(30, 20, replace=False))
    indicators = np.eye(3, dtype=bool)[rng.integers(3, size=20)]
    vote = nearest.Vote.of(pd.DataFrame(measures).iloc[rows], indicators.argmax(1), scales, 16)
    _, actual = vote.poll(pd.DataFrame(measures), 3)
    weights = 1 / (np.square((measures[:, None] - measures[rows]) * scales).sum(2) + 1e-6)
    votes = (weights * (np.arange(30)[:, None] != rows)) @ indicators
    np.testing.assert_allclose(actual.exp(), votes / votes.sum(1, keepdims=True) + 0.01, atol=1e-4)


def test_the_vote_finds_many_small_regions_and_ignores_a_useless_column(tmp_path):
    rng = np.random.default_rng(0)
    places = pd.DataFrame(rng.random((1000, 3)).round(2), columns=["x", "y", "noise"])
    labels = (places["x"] * 5.99).astype(int) * 6 + (places["y"] * 5.99).astype(int)

    def graph(order, places=places):
        roads = pd.DataFrame({"place": order, "road": order % 7})
        return hx.Graph.from_frames({"place": places.loc[order]}, {("place", "on", "road"): roads})

    whole = graph(np.arange(1000))
    voted, alone = (
        hx.NodeClassifier(hidden_dim=16, hops=1, label_hops=0, epochs=5, voters=voters).fit(
            whole, "place", labels[:800]
        )
        for voters in (10, 0)
    )
    scores = [(each.predict(whole)[800:] == labels[800:]).mean() for each in (voted, alone)]
    assert scores[0] > 0.8 > scores[1]
    assert voted.explain(whole).mean().idxmax() == nearest.NAME
    assert (voted.predict(graph(np.arange(799, 1000))) == labels[799:]).mean() > 0.8
    blanks = graph(np.arange(1000), places.assign(x=np.nan))
    assert (voted.explain(blanks)[nearest.NAME] == 0).all()
    voted.save(tmp_path)
    shuffled = hx.load_model(tmp_path).predict_proba(graph(rng.permutation(1000)), labels.index)
    np.testing.assert_allclose(shuffled, voted.predict_proba(whole), atol=1e-4)
