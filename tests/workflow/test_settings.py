import pytest

import hetero_experts as hx
from hetero_experts.config import flatten
from hetero_experts.errors import InputError
from hetero_experts.workflow import presets
from hetero_experts.workflow.idle import idle_settings
from hetero_experts.workflow.presets import resolve_settings


def test_later_layers_win_over_the_preset_and_nulls_change_nothing():
    files = {"preset": "paper", "hope": {"epochs": 7, "patience": 3, "hidden_dim": None}}
    hope = resolve_settings(files, {"hope": {"epochs": 9, "patience": None}}).hope
    assert (hope.epochs, hope.patience, hope.hidden_dim) == (9, 3, 512)


def test_meta_paths_can_be_given_as_one_word():
    assert resolve_settings({"metapaths": {"target": "a-b-a+a-a"}}).metapaths.target == (
        "a-b-a",
        "a-a",
    )


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"hoep": {"epochs": 1}}, "Unknown setting 'hoep'. Did you mean 'hope'"),
        ({"hope": {"epoch": 1}}, "Unknown setting 'hope.epoch'. Did you mean 'hope.epochs'"),
        (
            {"hope": {"backbone": "gcn"}},
            "Unknown backbone 'gcn'. Did you mean 'rgcn'. Valid names: sehgnn",
        ),
        ({"preset": "fast"}, "Valid names: default, paper"),
        ({"choe": {"shots": 0}}, "choe.shots.*greater than or equal to 1"),
        ({"hope": {"learning_rate": float("nan")}}, "finite"),
        ({"hope": {"min_load": 4}}, "above max_load"),
        ({"hope": "linear"}, "Invalid setting 'hope'"),
    ],
)
def test_a_bad_setting_is_refused_with_the_cause(given, message):
    with pytest.raises(InputError, match=message):
        resolve_settings(given)


def test_attention_experts_bring_the_papers_sizes_and_classifier():
    ours = resolve_settings({"pretraining": {"experts": "attention", "layers": 3}})
    paper = resolve_settings({"preset": "paper"})
    assert (ours.routing, ours.choe) == (paper.routing, paper.choe)
    assert (ours.pretraining.hidden_dim, ours.pretraining.layers) == (256, 3)


def test_a_setting_that_the_chosen_classifier_does_not_read_is_pointed_out(caplog):
    resolve_settings({"preset": "paper", "choe": {"patience": 77}})
    assert not caplog.text
    resolve_settings({"choe": {"patience": 77}})
    assert "choe.patience has no effect: only choe.classifier=linear reads it" in caplog.text


@pytest.mark.parametrize(
    ("build", "notice"),
    [
        (lambda: hx.NodeClassifier(embedding_seed=3), "only a trained embeddings.method"),
        (lambda: hx.NodeClassifier(head="mlp", threshold=0.1), "only hope.head=hope"),
        (lambda: hx.LinkPredictor(batch_size=7), "only a node task"),
        (lambda: hx.NodeClassifier(pair_batch_size=7), "only a link task"),
        (lambda: hx.NodeClassifier("rgat", preset="paper", batch_size=7), None),
        (lambda: hx.LinkPredictor("nars", preset="paper", subgraphs=3), None),
    ],
)
def test_only_settings_that_nothing_reads_are_pointed_out(build, notice, caplog):
    presets._notify_once.cache_clear()
    build()
    assert notice in caplog.text if notice else not caplog.text


def test_the_idle_settings_exist():
    others = {"hope": {"head": "linear", "elastic": False, "backbone": "rgcn"}}
    for given, task in ({}, "nodes"), (others, "links"):
        settings = resolve_settings(given)
        assert dict(idle_settings(settings, task)).keys() <= flatten(settings).keys()
