"""The settings `device` and `precision`. A GPU machine needs no Kedro, MLflow or DGL for these."""

import numpy as np
import pytest
import torch

import hetero_experts as hx
from hetero_experts import storage
from hetero_experts.learning.hope.registry import HEADS
from hetero_experts.learning.training import checkpoints
from hetero_experts.learning.training.hardware import Hardware, device_for
from tests.generated import PLAYS, league, library, listening_graph, listening_tables

GRAPH, LABELS = library()
SMALL = {"hidden_dim": 32, "epochs": 30, "learning_rate": 0.01}
# Dropout draws differently on each device, and top-k amplifies rounding over many epochs.
EXACT = {"precision": "float32", "dropout": 0, "input_dropout": 0, "epochs": 3, "averaging": 0}
gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")


@pytest.mark.parametrize(
    ("has_it", "reduced"), [({"avx512_bf16": True}, True), ({"avx2": True}, False)]
)
def test_auto_is_bfloat16_only_where_the_processor_has_it(monkeypatch, has_it, reduced):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: has_it)
    assert Hardware.choose("cpu", "auto").bfloat16 == reduced
    assert not Hardware.choose("cpu", "float32").bfloat16


def test_cuda_is_refused_without_a_gpu(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    with pytest.raises(hx.InputError, match="needs a GPU"):
        hx.NodeClassifier(device="cuda").fit(GRAPH, "paper", LABELS)


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=gpu)])
def test_bfloat16_learns_nearly_the_same_model(device):
    full, reduced = (
        hx.NodeClassifier(device=device, precision=precision, **SMALL)
        .fit(GRAPH, "paper", LABELS[:100])
        .predict_proba(GRAPH)
        for precision in ("float32", "bfloat16")
    )
    assert (reduced.idxmax(axis=1) == LABELS).mean() > 0.9
    assert 0 < (full - reduced).abs().mean(axis=None) < 0.05


@gpu
@pytest.mark.parametrize("head", HEADS)
@pytest.mark.parametrize("backbone", ["sehgnn", "hgamlp", "nars"])
def test_a_classifier_agrees_with_the_cpu(backbone, head):
    ours, theirs = (
        hx.NodeClassifier(backbone, head, device=device, label_residual=True, stages=2, **EXACT)
        .fit(GRAPH, "paper", LABELS)
        .predict_proba(GRAPH)
        for device in ("cuda", "cpu")
    )
    np.testing.assert_allclose(ours, theirs, atol=0.01)


@gpu
def test_a_link_predictor_and_several_labels_agree_with_the_cpu():
    graph, tables = listening_graph(*listening_tables()), []
    for device in ("cuda", "cpu"):
        links = hx.LinkPredictor(device=device, **EXACT).fit(graph, PLAYS)
        several = hx.NodeClassifier(device=device, **EXACT).fit(GRAPH, "paper", LABELS.map(list))
        tables += [links.predict_proba(graph, listening_tables()[0]), several.predict_proba(GRAPH)]
    for ours, theirs in zip(tables[:2], tables[2:], strict=True):
        np.testing.assert_allclose(ours, theirs, atol=0.01)


@gpu
@pytest.mark.parametrize("experts", ["diffusion", "attention"])
def test_choe_agrees_with_the_cpu(experts):
    def fit(device):
        settings = {"edge_mask": 0} if experts == "attention" else {}
        pool = hx.ExpertPool(experts=experts, epochs=3, device=device, **settings)
        model = hx.FewShotClassifier(pool.fit(league(), "player"), device=device)
        return model.fit(GRAPH, "paper", LABELS[:40]).predict_proba(GRAPH)

    np.testing.assert_allclose(fit("cuda"), fit("cpu"), atol=0.01)


def fits(device):
    music, quick = listening_graph(*listening_tables()), {"epochs": 4, "device": device}
    return {
        "self-training": (hx.NodeClassifier(stages=2, **quick), GRAPH, "paper", LABELS),
        "sampled": (hx.NodeClassifier("rgat", stages=2, **quick), GRAPH, "paper", LABELS),
        "links": (hx.LinkPredictor(**quick | {"epochs": 8}), music, PLAYS),
        "diffusion": (hx.ExpertPool(**quick | {"epochs": 8}), league(), "player"),
        "attention": (hx.ExpertPool("paper", **quick | {"epochs": 8}), league(), "player"),
    }


@pytest.mark.parametrize(
    ("name", "device"),
    [*((name, "cpu") for name in fits("cpu")), pytest.param("self-training", "cuda", marks=gpu)],
)
def test_an_interrupted_fit_goes_on_to_the_same_model(name, device, tmp_path, monkeypatch):
    model, *arguments = fits(device)[name]
    if name == "sampled":
        pytest.importorskip("dgl")
    expected, offered, offer = model.fit(*arguments).history, [], checkpoints.Checkpoint.offer
    fingerprint = storage.fingerprint(model.state)

    def offer_or_stop(checkpoint, notes):
        offered.append(len(notes[0]))
        if len(offered) == 7:
            raise KeyboardInterrupt
        offer(checkpoint, notes)

    monkeypatch.setattr(checkpoints, "SECONDS_BETWEEN_SAVES", 0)
    monkeypatch.setattr(checkpoints, "WORK_PER_SAVE", 0)
    monkeypatch.setattr(checkpoints.Checkpoint, "offer", offer_or_stop)
    with pytest.raises(KeyboardInterrupt):
        model.fit(*arguments, checkpoints=tmp_path)
    model.fit(*arguments, checkpoints=tmp_path)
    assert len(offered) == 7 + 2  # of the eight epochs, only the last two ran again
    np.testing.assert_allclose(model.history, expected, atol=0.02)
    assert device == "cuda" or storage.fingerprint(model.state) == fingerprint
    assert not list(tmp_path.iterdir())


def test_auto_keeps_work_that_the_gpu_has_no_room_for_on_the_cpu(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "mem_get_info", lambda: (3000, 8000))
    places = [device_for(*each).type for each in [("auto", 900), ("auto", 1100), ("cuda", 1100)]]
    assert places == ["cuda", "cpu", "cuda"]
