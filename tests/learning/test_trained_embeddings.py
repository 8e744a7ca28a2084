import os
import subprocess
import sys
from dataclasses import replace
from functools import cache
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import torch
from scipy import sparse
from sklearn.neighbors import NearestCentroid

import hetero_experts as hx
from hetero_experts.config import EmbeddingSettings
from hetero_experts.data.graphs.graph import Relation
from hetero_experts.learning.embeddings import METHODS, NodeEncoder, embed_nodes, fit_embeddings
from hetero_experts.learning.embeddings.complex import train_complex
from hetero_experts.learning.embeddings.descent import Table, batches
from hetero_experts.learning.embeddings.line import draw_counts
from hetero_experts.learning.embeddings.metapath2vec import Walker
from hetero_experts.learning.embeddings.numbering import count_nodes, list_edges
from hetero_experts.learning.embeddings.skip_gram import noise_weights
from hetero_experts.nn.embeddings import complex_queries
from hetero_experts.storage import fingerprint, load, save
from tests.generated import graph_of, league, library, library_tables

TRAINED = [name for name in METHODS if name != "svd"]
WRITTEN_BY = Relation("paper", "written_by", "author")


@pytest.fixture(params=TRAINED)
def method(request):
    if request.param == "metapath2vec":
        pytest.importorskip("dgl")
    return request.param


def fit(graph, method, **settings):
    settings = {"embedding_dim": 16, "use_attributes": False} | settings
    plan = SimpleNamespace(feature_types=list(graph.ids))
    return fit_embeddings(graph, plan, EmbeddingSettings(method=method, **settings))


@cache
def fitted_on_two_thirds(method):
    """The last 100 of 300 papers are held out."""
    papers, authorship, topics = library_tables(300)
    return fit(graph_of(papers[:200], authorship[:600], topics[:200]), method)


def accuracy(encoder, rows):
    graph, fields = library(300)
    features = encoder.encode(graph)
    return NearestCentroid().fit(features[:100], fields[:100]).score(features[rows], fields[rows])


def test_planted_communities_are_recovered_for_known_and_for_new_nodes(method):
    encoder = fitted_on_two_thirds(method)["paper"]
    assert accuracy(encoder, slice(100, 200)) > 0.85
    assert accuracy(encoder, slice(200, 300)) > 0.85


def test_untrained_vectors_recover_nothing(method, monkeypatch):
    monkeypatch.setattr(Table, "step", lambda *_: None)
    encoder = fit(library(300)[0], method, embedding_epochs=1)["paper"]
    assert accuracy(encoder, slice(100, 300)) < 0.5


def test_features_are_scaled_stored_and_found_by_id(method, tmp_path):
    encoders, tables = fitted_on_two_thirds(method), library_tables(300)
    graph = graph_of(*tables)
    shuffled = graph_of(*(table.sample(frac=1, random_state=0) for table in tables))
    save(encoders, tmp_path / "encoders")
    after = embed_nodes(shuffled, load(tmp_path / "encoders"))
    for name, before in embed_nodes(graph, encoders).items():
        assert (before.dtype, before.shape) == (np.float32, (len(graph.ids[name]), 16))
        assert np.square(before[:200]).mean() == pytest.approx(1, rel=1e-3)
        rows = shuffled.rows(name, graph.ids[name])
        np.testing.assert_allclose(after[name][rows], before, atol=1e-5)
    assert encoders["paper"].summary().values.tolist() == [["paper", f"{method} vectors", 200, 16]]


def test_a_node_without_training_gets_the_mean_of_its_known_neighbours_or_zeros(method):
    papers, authorship, topics = library_tables(30)
    idle = papers[:1].assign(doi="idle")
    old = graph_of(pd.concat([papers, idle]), authorship, topics)
    encoders = fit(old, method, embedding_epochs=1)
    assert not encoders["paper"].encode(old)[-1].any()

    author, topic = authorship["author"][0], topics["topic"][0]
    links = [("idle", author), ("new", author), ("new", author), ("new", "?"), ("lone", "?")]
    new = graph_of(
        pd.concat([papers, idle, idle.assign(doi="new"), idle.assign(doi="lone")]),
        pd.concat([authorship, pd.DataFrame(links, columns=authorship.columns)]),
        pd.concat([topics, pd.DataFrame({"doi": ["new"], "topic": [topic]})]),
    )
    features = {k: pd.DataFrame(v, new.ids[k]) for k, v in embed_nodes(new, encoders).items()}
    author, topic = features["author"].loc[author], features["topic"].loc[topic]
    np.testing.assert_allclose(
        features["paper"].loc[["idle", "new", "lone"]],
        [author, (2 * author + topic) / 3, 0 * author],
        atol=1e-6,
    )


def digest(methods, seed):
    graph = library(1500)[0]
    options = {"embedding_dim": 64, "embedding_epochs": 2, "embedding_seed": seed}
    return fingerprint([embed_nodes(graph, fit(graph, each, **options)) for each in methods])


def test_a_seed_gives_the_same_vectors_in_another_process_with_other_threads():
    pytest.importorskip("dgl")
    threads = torch.get_num_threads()
    code = f"from tests.learning.{Path(__file__).stem} import *; print(digest(TRAINED, 3))"
    other = subprocess.run(
        [sys.executable, "-c", code],
        env=os.environ | {"OMP_NUM_THREADS": "2" if threads == 1 else "1"},
        cwd=Path(__file__).parents[2],
        capture_output=True,
        text=True,
        check=True,
    )
    assert other.stdout.strip() == digest(TRAINED, 3)
    assert torch.get_num_threads() == threads


def test_the_seed_and_the_epochs_change_the_vectors(method):
    graph = league()
    runs = [
        fit(graph, method, embedding_seed=s, embedding_epochs=e)
        for s, e in [(0, 1), (1, 1), (0, 2)]
    ]
    assert len(set(map(fingerprint, runs))) == 3


@pytest.mark.parametrize("edges", [[], [(0, 0)], [(0, 0), (1, 0), (1, 1)]])
def test_tiny_graphs_with_an_empty_relation_and_isolated_nodes(method, edges):
    links = np.zeros((3, 2), dtype=np.float32)
    for edge in edges:
        links[edge] = 1
    counts = {"paper": 3, "author": 2, "apart": 2, "none": 0}
    graph = hx.Graph(
        {name: pd.RangeIndex(count) for name, count in counts.items()},
        {
            Relation("paper", "in", "apart"): sparse.csr_array((3, 2), dtype=np.float32),
            WRITTEN_BY: sparse.csr_array(links),
        },
    )
    features = embed_nodes(graph, fit(graph, method, embedding_epochs=2))
    assert {name: len(each) for name, each in features.items()} == counts
    assert all(np.isfinite(each).all() for each in features.values())
    assert features["paper"].any(axis=1).tolist() == links.any(axis=1).tolist()
    assert not features["apart"].any()


@pytest.mark.parametrize("name", ["svd", "line"])
def test_attributes_are_used_unless_they_are_turned_off(name):
    graph = library()[0]
    used = fit(graph, name, use_attributes=True, embedding_epochs=1)
    assert fingerprint(used["paper"]) == fingerprint(NodeEncoder.fit(graph, "paper", 16))
    assert isinstance(used["author"], NodeEncoder) == (name == "svd")
    bare = fit(replace(graph, attributes={}), name, use_attributes=True, embedding_epochs=1)
    assert fingerprint(fit(graph, name, embedding_epochs=1)) == fingerprint(bare)


def test_refusals_name_their_cause(monkeypatch):
    with pytest.raises(hx.InputError, match=r"embedding method 'lin'\. Did you mean 'line'"):
        fit(league(), "lin")
    with pytest.raises(hx.InputError, match="even embedding_dim, not 7"):
        fit(league(), "complex", embedding_dim=7)
    monkeypatch.setitem(sys.modules, "dgl", None)
    with pytest.raises(hx.InputError, match="metapath2vec needs DGL"):
        fit(league(), "metapath2vec")


def test_complex_learns_the_direction_of_a_ring():
    ring = pd.DataFrame({"from": np.arange(12), "to": np.arange(1, 13) % 12})
    graph = hx.Graph.from_frames(edges={("stop", "before", "stop"): ring})
    model = train_complex(graph, EmbeddingSettings(embedding_dim=16, embedding_epochs=60))
    nodes, (forwards, backwards) = (
        torch.from_numpy(model.nodes),
        torch.from_numpy(model.relations[0]),
    )
    for relation, shift in (forwards, 1), (backwards, -1):
        best = (complex_queries(nodes, relation) @ nodes.T).argmax(dim=1).numpy()
        assert (graph.ids["stop"][best] == (graph.ids["stop"] + shift) % 12).all()


def test_walks_start_from_every_linked_node_and_follow_edges_to_a_dead_end():
    pytest.importorskip("dgl")
    papers, authorship, topics = library_tables(60)
    graph = graph_of(papers, authorship[:120], topics[20:50])
    walks = Walker(graph).draw(np.random.default_rng(0))
    ends = list_edges(graph).ends
    assert sorted(walks[:, 0]) == np.unique(ends).tolist()
    assert len(walks) == count_nodes(graph) - 10
    assert (walks[:, 1] >= 0).all()
    assert (walks[:, -1] < 0).any()
    hops = np.c_[walks[:, :-1].ravel(), walks[:, 1:].ravel()]
    assert set(map(frozenset, hops[hops[:, 1] >= 0])) <= set(map(frozenset, ends))


def test_line_draws_edges_by_weight_and_noise_by_frequency_to_three_quarters():
    rng = np.random.default_rng(0)
    assert draw_counts(np.full(50, 0.3), rng).tolist() == [1] * 50
    counts = [draw_counts(np.array([1, 6, 1]), rng) for _ in range(1000)]
    np.testing.assert_allclose(np.mean(counts, axis=0), [3 / 8, 18 / 8, 3 / 8], atol=0.05)
    sentences = np.array([[0] * 16 + [1, -1]])
    np.testing.assert_allclose(noise_weights(sentences, 2) * [16, 1], [8, 1])


def test_a_step_is_adagrad_on_the_summed_gradients_of_the_rows_taken():
    rng = np.random.default_rng(0)
    table = Table(5, 4, 1, rng)
    expected, squares = table.vectors.copy(), np.full((5, 1), 1e-12)
    for rows in np.array([[3, 0, 3], [1, 3, 3]]):
        gradients, dense = rng.normal(size=(3, 4)), np.zeros((5, 4))
        table.take(rows).backward(torch.from_numpy(gradients).float())
        table.step(0.1)
        np.add.at(dense, rows, gradients)
        squares += np.square(dense).mean(axis=1, keepdims=True)
        expected -= 0.1 * dense / np.sqrt(squares)
    np.testing.assert_allclose(table.vectors, expected, atol=1e-6)


@pytest.mark.parametrize("count", [1, 37, 1000])
def test_an_epoch_holds_every_example_in_whole_groups(count):
    positions = batches(count, 64, np.random.default_rng(0), 4)
    assert set(positions.ravel()) == set(range(count))
    assert positions.shape[1] in range(4, 65, 4)
    assert positions.size < count + positions.shape[1]
