"""One contract for every baseline, and the parts that they share."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
import torch
from scipy import sparse

import hetero_experts as hx
from hetero_experts import storage
from hetero_experts.config import AlignmentSettings, ViewSettings
from hetero_experts.data.metapaths.views import build_views, plan_views
from hetero_experts.data.tasks.shots import Shots
from hetero_experts.errors import InputError
from hetero_experts.learning.baselines import (
    BASELINES,
    Pretrained,
    adapt_baseline,
    matrices,
    pretrain_baseline,
)
from hetero_experts.learning.baselines.domain import Domain
from hetero_experts.learning.baselines.graphlora import page_ranks
from hetero_experts.learning.baselines.heco import choose_positives
from hetero_experts.learning.baselines.tuning import Fit, Schedule, Trials, Tuner, tune
from hetero_experts.learning.embeddings import fit_alignment
from hetero_experts.learning.training.weights import seeded, weights_of
from hetero_experts.nn.baselines.layers import spread
from tests.generated import graph_of, league, library_tables

every_baseline = pytest.mark.parametrize("name", BASELINES)


def prepare(graph, node_type, feature_dim=16):
    views = build_views(graph, plan_views(graph, node_type, (), ViewSettings()))
    encoder = fit_alignment(graph, node_type, AlignmentSettings(feature_dim=feature_dim))
    return graph, node_type, views, encoder.encode(graph)


@cache
def source():
    return prepare(league(), "player")


@cache
def target():
    """Papers whose field is planted in their authors, each paper's class, and two trials."""
    papers, authorship, topics = library_tables(90)
    topics = topics.assign(topic=topics.index // 2)
    inputs = prepare(graph_of(papers, authorship, topics), "paper")
    codes, classes = pd.factorize(papers.set_index("doi")["field"].loc[inputs[0].ids["paper"]])
    rows = np.stack([np.flatnonzero(codes == code)[:10] for code in range(3)])
    rows = np.stack([rows[:, :5].ravel(), rows[:, 5:].ravel()])
    return inputs, codes, Shots(classes, rows, codes[rows])


@cache
def pretrained(name):
    return pretrain_baseline(*source(), name, 3, None, 0)


def adapt(model, epochs, trials=2):
    inputs, _, shots = target()
    shots = Shots(shots.classes, shots.rows[:trials], shots.codes[:trials])
    return adapt_baseline(model, *inputs, shots, epochs, None, 0)


@every_baseline
def test_a_baseline_learns_a_planted_signal_in_another_schema(name):
    adapted = adapt(pretrained(name), 25)
    assert adapted.probabilities.shape == (2, 90, 3)
    assert adapted.probabilities.dtype == np.float32
    np.testing.assert_allclose(adapted.probabilities.sum(2), 1, atol=1e-5)
    assert (adapted.probabilities.argmax(2) == target()[1]).mean() > 0.55
    assert adapted.title == BASELINES[name].title
    assert (adapted.num_parameters > 0) == (len(adapted.history) > 0) == ("label" not in name)
    assert len(adapted.summary()) == len(pretrained(name).summary()) == 1


@every_baseline
def test_a_trial_depends_on_the_seed_and_not_on_storage_or_other_trials(name, tmp_path):
    storage.save(pretrain_baseline(*source(), name, 3, None, 0), tmp_path / "model.safetensors")
    storage.save(adapt(storage.load(tmp_path / "model.safetensors"), 3, 1), tmp_path / "answers")
    alone, together = storage.load(tmp_path / "answers"), adapt(pretrained(name), 3)
    np.testing.assert_allclose(alone.probabilities[0], together.probabilities[0], atol=1e-5)
    assert alone.num_parameters == together.num_parameters


@every_baseline
def test_a_trial_does_not_depend_on_the_trial_before_it(name):
    inputs, _, shots = target()
    twice = Shots(shots.classes, shots.rows[[1, 1]], shots.codes[[1, 1]])
    again = adapt_baseline(pretrained(name), *inputs, twice, 3, None, 0).probabilities
    np.testing.assert_allclose(again[1], adapt(pretrained(name), 3).probabilities[1], atol=1e-5)


@every_baseline
def test_unbalanced_shots_isolated_nodes_and_a_directed_relation_within_the_type(name):
    nodes = {"n": pd.DataFrame(index=range(12)), "m": pd.DataFrame(index=range(4))}
    edges = {
        ("n", "cites", "n"): pd.DataFrame([(0, 1), (0, 2), (1, 2), (5, 6), (7, 6)]),
        ("n", "has", "m"): pd.DataFrame([(0, 0), (1, 0), (3, 0), (5, 1), (6, 1), (8, 2)]),
    }
    inputs = prepare(hx.Graph.from_frames(nodes, edges), "n")
    shots = Shots(pd.Index(["a", "b", "c"]), np.array([[5, 0, 11, 1]]), np.array([[1, 0, 2, 0]]))
    for model in pretrained(name), pretrain_baseline(*inputs, name, 2, None, 0):
        assert np.isfinite(adapt_baseline(model, *inputs, shots, 2, None, 0).probabilities).all()


def test_heco_evens_out_the_views_of_another_graph_and_not_its_own():
    model, h = pretrained("heco").restore(), torch.eye(64)

    def embed(name, factor):
        return model.metapath_view({name: lambda x: factor * x}, h)

    assert spread(embed("new", 1)) == pytest.approx(1) == spread(embed("new", 9))
    assert spread(embed("player-player", 9)) > 5 * spread(embed("player-player", 1))


@every_baseline
def test_pretraining_changes_the_weights_and_adapting_does_not(name, monkeypatch):
    trained, untrained = pretrained(name), pretrain_baseline(*source(), name, 0, None, 0)
    moved = [(trained.weights[key] != array).any() for key, array in untrained.weights.items()]
    assert any(moved) or name == "label_propagation"
    model = trained.restore()
    monkeypatch.setattr(Pretrained, "restore", lambda _: model)
    adapt(trained, 2, 1)
    np.testing.assert_equal(weights_of(model), trained.weights)


@every_baseline
@pytest.mark.parametrize("pairs", [[(0, 1), (1, 2)], [(0, 0)], np.argwhere(np.ones((4, 4)))])
def test_a_tiny_graph_of_one_view_may_be_sparse_empty_or_complete(name, pairs):
    nodes, edges = {"n": pd.DataFrame(index=range(4))}, {("n", "near", "n"): pd.DataFrame(pairs)}
    inputs = prepare(hx.Graph.from_frames(nodes, edges), "n", 4)
    shots = Shots(pd.Index(["a", "b"]), np.array([[0, 3]]), np.array([[0, 1]]))
    model = pretrain_baseline(*inputs, name, 2, None, 0)
    assert np.isfinite(adapt_baseline(model, *inputs, shots, 2, None, 0).probabilities).all()


@pytest.mark.parametrize("name", ["gpf_plus", "edgeprompt", "hgprompt", "hetgpt", "graphprompt"])
def test_the_shots_alone_get_the_logits_that_they_get_in_the_whole_graph(name):
    inputs, _, shots = target()
    rows, codes = torch.tensor(shots.rows[:1]), torch.tensor(shots.codes[:1])
    with seeded(0):
        tuner = pretrained(name).restore().tuners(Domain(*inputs))(Trials(rows, codes, 3))
    tune(tuner, codes, Schedule(0.05, epochs=3))
    torch.testing.assert_close(tuner().logits, tuner.predict()[:, rows[0]], atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("name", ["gpf_plus", "edgeprompt"])
def test_a_prompt_pushed_through_a_convolution_follows_the_definition(name):
    inputs, _, shots = target()
    model, domain = pretrained(name).restore(), Domain(*inputs)
    rows, codes = torch.tensor(shots.rows[:1]), torch.tensor(shots.codes[:1])
    with seeded(0):
        tuner = model.tuners(domain)(Trials(rows, codes, 3))
    tune(tuner, codes, Schedule(0.05, epochs=3))
    graph = torch.from_numpy(domain.union.toarray())
    if name == "gpf_plus":
        x = domain.unit_features
        h = model.encode(graph @ (x + tuner.prompt.mixture(x) @ tuner.prompt.bases))
    else:
        h = domain.features
        for layer, prompt in zip(model.encoder.layers, tuner.prompts, strict=True):
            h = layer(graph @ (h + prompt)).relu()
    torch.testing.assert_close(tuner.predict(), tuner.classify(h), atol=1e-4, rtol=1e-4)


def test_each_trial_stops_on_its_own_and_keeps_its_best_epoch():
    margins = iter([[1.0, 1.0], [2.0, 2.0], [0.0, 3.0], [0.0, 4.0], [9.0, 5.0], [9.0, 0.0]])

    class Scripted(Tuner):
        def __init__(self):
            super().__init__()
            self.steps = torch.nn.Parameter(torch.zeros(2))

        def forward(self):
            logits = torch.tensor([[[margin, 0.0]] for margin in next(margins)])
            return Fit(logits, penalty=-self.steps.sum())

        def predict(self):
            return self.steps

    tuner = Scripted()
    losses = tune(tuner, torch.zeros(2, 1).long(), Schedule(1.0, epochs=5, patience=2))
    assert tuner.predict().tolist() == pytest.approx([1, 4])
    assert losses.isfinite().sum(0).tolist() == [4, 5]


def test_hecos_tied_positives_do_not_follow_row_order():
    views = {"all": sparse.csr_array(np.ones((300, 300), dtype=bool))}
    with seeded(0):
        chosen = choose_positives(Domain(league(), "player", views, np.zeros((300, 1))), 5)
    assert chosen[:, 0].tolist() == list(range(300))
    assert chosen[:, 1:].float().mean() == pytest.approx(150, abs=10)
    assert len(chosen[:, 1:].unique()) > 280


def test_samples_of_neighbours_are_edges_and_repeat_only_when_too_few():
    view = source()[2]["player-player"]
    others = matrices.Triples(view).others
    with seeded(0):
        drawn, triples = matrices.sample_neighbours(others, 3), matrices.Triples(view).draw()
    for row, nodes in zip(others.toarray(), drawn.tolist(), strict=True):
        assert set(nodes) <= (set(np.flatnonzero(row)) or {-1})
        assert len(set(nodes)) == 3 or row.sum() < 3
    anchors, linked, unlinked = triples.numpy()
    assert others[anchors, linked].all()
    assert not view[anchors, unlinked].any()


def test_a_thinned_matrix_keeps_its_self_loops_and_on_average_its_sums():
    matrix = matrices.normalised(sparse.csr_array(np.ones((400, 400), dtype=bool)))
    with seeded(0):
        sample = matrices.thinned(matrix, 20)
    np.testing.assert_array_equal(sample.diagonal(), matrix.diagonal())
    assert sample.nnz / 400 == pytest.approx(21, abs=1)
    assert sample.sum() == pytest.approx(matrix.sum(), rel=0.05)


def test_page_ranks_are_the_fixed_point_of_a_walk_with_restarts():
    step = matrices.normalised(source()[2]["player-player"])
    ranks = page_ranks(step).numpy()
    np.testing.assert_allclose(ranks, 0.05 * np.eye(80) + 0.95 * (step @ ranks), atol=1e-3)
    assert ranks.min() > 0


@pytest.mark.parametrize("name", ["heco", "hero", "hetgpt", "graphlora"])
def test_a_quadratic_method_refuses_a_large_graph(name):
    views = {"self": sparse.eye_array(20_001, dtype=bool, format="csr")}
    inputs = league(), "player", views, np.zeros((20_001, 16), dtype=np.float32)
    run = (
        (lambda: adapt_baseline(pretrained(name), *inputs, target()[2], 1, None, 0))
        if name == "graphlora"
        else (lambda: pretrain_baseline(*inputs, name, 1, None, 0))
    )
    with pytest.raises(InputError, match="compares every pair"):
        run()


def test_an_unknown_name_and_another_feature_width_are_refused():
    with pytest.raises(InputError, match="Did you mean 'heco'"):
        pretrain_baseline(*source(), "hecco", 1, None, 0)
    with pytest.raises(InputError, match=r"same alignment\.feature_dim"):
        adapt_baseline(pretrained("dgi"), *prepare(league(), "player", 8), target()[2], 1, None, 0)
