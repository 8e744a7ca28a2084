"""The Python interface. One contract holds for every classifier."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import hetero_experts as hx
from hetero_experts.data.tasks.targets import encode_labels
from hetero_experts.learning.hope import inputs
from hetero_experts.learning.hope.inputs import Prepared
from hetero_experts.learning.hope.registry import BACKBONES, HEADS
from hetero_experts.workflow.presets import PRESETS
from tests.generated import graph_of, league, library, library_tables

GRAPH, LABELS = library()
TRAIN, TEST = LABELS[:100], LABELS[100:]
SHOTS = TRAIN.groupby(TRAIN).head(5)
SMALL = {"hidden_dim": 32, "epochs": 30, "learning_rate": 0.01}

RECIPES = [(backbone, head, "default") for backbone in BACKBONES for head in HEADS]
RECIPES += [("sehgnn", "hope", "paper")] + [("choe", None, preset) for preset in PRESETS]


def small_pool(preset="default", seed=1, epochs=3):
    pool = hx.ExpertPool(
        preset=preset, epochs=epochs, feature_dim=16, hidden_dim=32, heads=2, seed=seed
    )
    return pool.fit(league(), "player")


def fit(recipe, seed=1):
    backbone, head, preset = recipe
    if backbone == "choe":
        return hx.FewShotClassifier(small_pool(preset, seed), seed=seed).fit(GRAPH, "paper", SHOTS)
    model = hx.NodeClassifier(backbone=backbone, head=head, preset=preset, seed=seed, **SMALL)
    return model.fit(GRAPH, "paper", TRAIN)


@pytest.fixture(scope="module", params=RECIPES, ids=str)
def recipe(request):
    return request.param


@pytest.fixture(scope="module")
def model(recipe):
    return fit(recipe)


def test_it_learns_the_planted_classes(model):
    assert (model.predict(GRAPH, TEST.index) == TEST).mean() > 0.85


def test_it_answers_under_the_users_ids_and_classes(model):
    probabilities = model.predict_proba(GRAPH)
    assert probabilities.index.tolist() == LABELS.index.tolist()
    assert probabilities.columns.tolist() == ["biology", "maths", "physics"]
    np.testing.assert_allclose(probabilities.sum(axis=1), 1, atol=1e-5)
    assert model.predict(GRAPH).tolist() == probabilities.idxmax(axis=1).tolist()
    assert model.predict(GRAPH, []).empty
    with pytest.raises(hx.InputError, match="'nobody'"):
        model.predict(GRAPH, ["nobody"])


def test_a_prediction_depends_on_neither_the_batch_nor_row_order(model, monkeypatch):
    everyone = model.predict_proba(GRAPH)
    monkeypatch.setattr(inputs, "INFERENCE_BATCH", 7)
    np.testing.assert_allclose(model.predict_proba(GRAPH), everyone, atol=1e-4)
    singly = pd.concat(model.predict_proba(GRAPH, [doi]) for doi in TEST.index[:10])
    np.testing.assert_allclose(singly, everyone.loc[TEST.index[:10]], atol=1e-4)
    shuffled = graph_of(*(table.sample(frac=1, random_state=0) for table in library_tables()))
    np.testing.assert_allclose(model.predict_proba(shuffled, LABELS.index), everyone, atol=1e-4)


def test_a_new_node_is_classified_by_its_neighbours(model):
    papers, authorship, topics = library_tables()
    papers.loc[len(papers), ["doi", "pages", "language"]] = "new", 10, "unseen"
    authors = pd.DataFrame({"doi": "new", "author": ["author-2", "author-5", "author-8"]})
    grown = graph_of(papers[1:], pd.concat([authorship, authors]), topics)
    assert model.predict(grown, ["new"]).item() == "physics"


def test_explanations_point_to_the_planted_relation(model):
    explanation = model.explain(GRAPH, TEST.index)
    assert explanation.index.tolist() == TEST.index.tolist()
    strongest = explanation.mean().idxmax()
    assert "author" in strongest or "written_by" in strongest  # NARS names relations


def test_a_saved_model_gives_the_same_probabilities(model, tmp_path):
    model.save(tmp_path / "model")
    loaded = hx.load_model(tmp_path / "model")
    assert type(loaded) is type(model)
    pd.testing.assert_frame_equal(loaded.predict_proba(GRAPH), model.predict_proba(GRAPH))


@pytest.mark.parametrize("backbone", ["sehgnn", "rgcn", "choe"])
def test_another_seed_gives_another_result(backbone):
    one, other = (fit((backbone, "hope", "default"), seed).predict_proba(GRAPH) for seed in (1, 2))
    assert not one.equals(other)


def test_several_labels_per_node():
    labels = library_tables()[0].set_index("doi")["fields"].str.split("|")
    model = hx.NodeClassifier(**SMALL).fit(GRAPH, "paper", labels[:100])
    assert (model.predict(GRAPH, TEST.index) == labels[100:]).mean() > 0.8
    with pytest.raises(hx.InputError, match="one class per labelled node"):
        hx.FewShotClassifier(small_pool()).fit(GRAPH, "paper", labels)


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: hx.NodeClassifier(epoch=3), "Did you mean 'epochs'"),
        (lambda: hx.NodeClassifier(head="moe"), "Valid names: hope, linear, mlp"),
        (lambda: hx.NodeClassifier().predict(GRAPH), "not fitted"),
        (lambda: hx.NodeClassifier().fit(GRAPH, "author", TRAIN), "no 'author' with the id"),
        (lambda: hx.NodeClassifier().fit(GRAPH, "paper", TRAIN, TRAIN[:2]), "and in validation"),
        (lambda: hx.NodeClassifier().fit(GRAPH, "paper", TRAIN[TRAIN == "maths"]), "two classes"),
        (lambda: hx.ExpertPool("paper", hidden_dim=10, heads=4), "no multiple of heads"),
        (lambda: hx.NodeClassifier(epochs=True), "True is not a valid value"),
        (lambda: hx.NodeClassifier().fit(GRAPH, "paper", TRAIN, TEST.str.upper()), "training only"),
        (lambda: hx.load_model("nowhere"), "There is no file"),
    ],
)
def test_misuse_is_refused_with_the_cause(attempt, message):
    with pytest.raises(hx.InputError, match=message):
        attempt()


def test_another_process_fits_the_same_model_without_kedro_mlflow_or_dgl(tmp_path):
    script = f"""
import sys
from tests.workflow.test_estimators import fit
for name in ("sehgnn", "choe"):
    fit((name, "hope", "default")).save({str(tmp_path)!r} + "/" + name)
assert not {{"kedro", "mlflow", "dgl"}} & sys.modules.keys()
"""
    subprocess.run([sys.executable, "-c", script], check=True)
    for name in ("sehgnn", "choe"):
        theirs, ours = hx.load_model(tmp_path / name), fit((name, "hope", "default"))
        np.testing.assert_allclose(
            theirs.predict_proba(GRAPH), ours.predict_proba(GRAPH), atol=1e-6
        )


def test_the_neighbours_of_a_hub_cannot_read_their_own_labels():
    rng = np.random.default_rng(0)
    noise = pd.Series(rng.integers(3, size=600))
    graph = hx.Graph.from_frames(
        nodes={"item": pd.DataFrame(rng.normal(size=(600, 3)))},
        edges={("item", "in", "shop"): pd.DataFrame({"item": noise.index, "shop": 0})},
    )
    model = hx.NodeClassifier(validation=0, **SMALL).fit(graph, "item", noise)
    assert (model.predict(graph) == noise).mean() < 0.55


def test_a_node_can_have_no_class_if_some_training_node_has_none():
    labels = LABELS.map(lambda field: [] if field == "maths" else [field])
    model = hx.NodeClassifier(**SMALL).fit(GRAPH, "paper", labels[:100])
    assert (model.predict(GRAPH, TEST.index) == labels[100:]).mean() > 0.8


def test_ids_that_have_turned_into_text_are_refused():
    def graph(kind):
        pairs = pd.DataFrame({"a": np.arange(30), "b": np.arange(30) % 3}).astype(kind)
        return hx.Graph.from_frames(edges={("a", "to", "b"): pairs})

    model = hx.NodeClassifier(epochs=1).fit(graph(int), "a", pd.Series(np.arange(30) % 2))
    with pytest.raises(hx.InputError, match="Numbers and text never match"):
        model.predict(graph(str))


def test_a_rare_one_of_several_labels_starts_out_unlikely():
    labels = LABELS.map(lambda field: [field])
    labels.iloc[0] = ["maths", "rare"]
    model = hx.NodeClassifier(epochs=1, validation=0).fit(GRAPH, "paper", labels)
    means = model.predict_proba(GRAPH).mean()
    assert means["rare"] < 0.05 < 0.2 < means["maths"]


@pytest.mark.parametrize("backbone", ["hgamlp", "rgcn"])
def test_self_training_with_the_label_residual_survives_saving(backbone, tmp_path):
    settings = SMALL | {"stages": 3, "label_residual": True, "epochs": 15, "averaging": 0.5}
    model = hx.NodeClassifier(backbone, **settings).fit(GRAPH, "paper", TRAIN)
    last = model.state.classifier
    assert last.teacher.teacher.teacher is None
    assert "residual" in last.summary()["part"].tolist()
    assert (model.predict(GRAPH, TEST.index) == TEST).mean() > 0.85
    model.save(tmp_path)
    shuffled = graph_of(*(table.sample(frac=1, random_state=0) for table in library_tables()))
    theirs = hx.load_model(tmp_path).predict_proba(shuffled, LABELS.index)
    np.testing.assert_allclose(theirs, model.predict_proba(GRAPH), atol=1e-4)


@pytest.mark.parametrize(
    "changed", [{"pseudo_weight": 0}, {"pseudo_threshold": 0.999}, {"label_residual": False}]
)
def test_each_part_of_self_training_bears_on_the_result(changed):
    settings = SMALL | {"stages": 2, "label_residual": True, "epochs": 8, "averaging": 0}
    ours, theirs = (
        hx.NodeClassifier(**settings | each).fit(GRAPH, "paper", TRAIN) for each in ({}, changed)
    )
    assert not ours.predict_proba(GRAPH).equals(theirs.predict_proba(GRAPH))


def test_a_later_stage_reads_its_teachers_guesses_and_adds_the_residual():
    model = hx.NodeClassifier(stages=2, label_residual=True, epochs=2).fit(GRAPH, "paper", TRAIN)
    state, last = model.state, model.state.classifier
    training = encode_labels(GRAPH, "paper", state.labels)
    prepared = Prepared.of(GRAPH, state.plan, state.encoders, training)
    ours, teachers = (each.inputs(prepared) for each in (last, last.teacher))
    path = "paper-author-paper"  # guesses fill in the 70 of 150 papers that have no label
    assert ours.labels[path].sum() > 1.5 * teachers.labels[path].sum()
    last.network.residual[-1].bias[0] = 100
    assert (model.predict(GRAPH) == "biology").all()


def test_validation_lowers_the_thresholds_of_labels_that_are_never_likely():
    lucky = np.random.default_rng(0).random(len(LABELS)) < 0.4
    labels = LABELS.map(lambda field: [field])
    labels[lucky] = labels[lucky].map(lambda fields: [*fields, "prize"])
    tuned, plain = (
        hx.NodeClassifier(tune_thresholds=tune, **SMALL).fit(GRAPH, "paper", labels)
        for tune in (True, False)
    )
    claims = [(each.predict(GRAPH).explode() == "prize").sum() for each in (tuned, plain)]
    assert claims[0] == (tuned.predict_proba(GRAPH)["prize"] > tuned.thresholds[-1]).sum()
    assert claims[0] > claims[1]


def test_a_backbone_decides_its_family_and_the_papers_settings_for_it():
    sampled, precomputed = (hx.NodeClassifier(name, preset="paper") for name in ("rgat", "nars"))
    assert (sampled.settings.hope.hidden_dim, sampled.settings.hope.threshold) == (256, 0.2)
    assert (precomputed.settings.hope.hidden_dim, precomputed.settings.hope.threshold) == (512, 0.6)
    with pytest.raises(hx.InputError, match="rgcn is sampled"):
        hx.NodeClassifier("rgcn", family="metapaths")
