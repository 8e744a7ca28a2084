import numpy as np
import pytest

import hetero_experts as hx
from benchmarks.files import write_ogb
from hetero_experts.data.generator import SHAPES

TABLE_1 = {
    "freebase": (180_098, 2_115_376 // 2),
    "mag": (1_939_743, 42_222_014 // 2),
    "dblp": (1_989_077, 275_940_913),
    "yelp": (82_465, 30_542_675),
}


@pytest.mark.parametrize("name", TABLE_1)
def test_the_shapes_have_the_published_totals(name):
    shape = SHAPES[name]
    assert (sum(shape.nodes.values()), sum(shape.edges.values())) == TABLE_1[name]


def test_a_seed_gives_the_asked_number_of_distinct_edges_with_a_heavy_tail(monkeypatch):
    monkeypatch.setattr("hetero_experts.data.generator._BLOCK_EDGES", 7000)
    graph, again, other = (hx.generate("papers", 0.02, seed).graph for seed in (0, 0, 1))
    assert graph.fingerprint == again.fingerprint != other.fingerprint
    edges = graph.edges["paper", "by", "author"]
    assert edges.shape == (20_000, 10_000)
    assert edges.has_canonical_format
    assert edges.nnz == 60_000
    degrees = edges.sum(axis=0)
    # With the exponent 3, four times the degree is about a sixteenth as common.
    assert 8 < (degrees > 10).sum() / (degrees > 40).sum() < 40


def test_the_class_is_learnable_from_edges_and_not_from_row_order():
    data = hx.generate("freebase", 0.02)
    labels = data.labels("all")
    assert np.mean(labels.to_numpy()[7:] == labels.to_numpy()[:-7]) < 0.2
    model = hx.NodeClassifier(hops=1, label_hops=2, epochs=15, learning_rate=0.02, averaging=0.5)
    model.fit(data.graph, data.node_type, data.labels("train"))
    test = data.labels("test")
    assert (model.predict(data.graph, test.index) == test).mean() > 3 / 7


def test_the_benchmarks_files_read_back_as_the_same_graph(tmp_path):
    data = hx.generate("mag", 0.001)
    read = hx.load_dataset(write_ogb(data, tmp_path))
    assert read.labels("all").equals(data.labels("all"))
    for relation, matrix in data.graph.edges.items():
        assert not (read.graph.edges[relation] != matrix).nnz
