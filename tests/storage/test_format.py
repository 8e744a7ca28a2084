"""Models that were saved in each format version, on a generated graph, still give their answers."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import hetero_experts as hx
from hetero_experts import storage
from tests.generated import library

STORED = Path(__file__).parent / "format_1"


@pytest.mark.parametrize("name", ["node_classifier", "few_shot_classifier"])
def test_a_stored_model_gives_the_probabilities_it_gave_then(name):
    model = hx.load_model(STORED / name)
    expected = storage.load(STORED / "expected.safetensors")
    actual = model.predict_proba(expected["graph"])
    pd.testing.assert_frame_equal(actual, expected[name], atol=1e-4)


def test_so_does_one_with_diffusion_experts():
    folder, graph = (
        STORED.with_name("format_2"),
        storage.load(STORED / "expected.safetensors")["graph"],
    )
    actual = hx.load_model(folder / "few_shot_classifier").predict_proba(graph)
    pd.testing.assert_frame_equal(actual, storage.load(folder / "expected.safetensors"), atol=1e-4)


def test_a_stored_pool_keeps_its_kind_and_its_way_of_tuning():
    pool = hx.load_model(STORED / "few_shot_classifier").pool
    graph, labels = library()
    model = hx.FewShotClassifier(pool).fit(graph, "paper", labels.groupby(labels).head(5))
    settings = model.settings
    kinds = settings.pretraining.experts, settings.routing.sharpness, settings.choe.classifier
    assert kinds == ("attention", 1, "linear")
    assert (model.predict(graph) == labels).mean() > 0.8


def test_a_self_trained_sampled_model_and_a_link_predictor_give_theirs():
    nodes, links = (hx.load_model(STORED / name) for name in ("self_trained", "link_predictor"))
    graph = storage.load(STORED / "expected.safetensors")["graph"]
    expected = storage.load(STORED / "expected_of_more_backbones.safetensors")
    pd.testing.assert_frame_equal(nodes.predict_proba(graph), expected["self_trained"], atol=1e-4)
    pairs = expected["link_predictor"]
    np.testing.assert_allclose(links.predict_proba(graph, pairs), pairs["probability"], atol=1e-4)


def test_a_calibrated_model_with_batched_experts_and_a_vote_gives_its_answers():
    folder = STORED.with_name("format_3")
    model, expected = hx.load_model(folder), storage.load(folder / "expected.safetensors")
    assert model.calibrated
    assert model.state.classifier.vote is not None
    actual = model.predict_proba(expected["graph"])
    pd.testing.assert_frame_equal(actual, expected["probabilities"], atol=1e-4)
