import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.feature_extraction.text import TfidfTransformer

import hetero_experts as hx
from hetero_experts.config import AlignmentSettings, ChannelSettings, EmbeddingSettings
from hetero_experts.data.channels.plan import plan_channels
from hetero_experts.errors import InputError
from hetero_experts.learning.embeddings import NodeEncoder, fit_alignment, fit_embeddings
from hetero_experts.learning.embeddings.attributes import AttributeEncoder
from tests.generated import graph_of, league, library_tables


def with_attributes(**columns):
    return hx.Graph.from_frames(nodes={"node": pd.DataFrame(columns)})


def test_a_featureless_type_gets_the_svd_of_its_tf_idf_incidence_matrix():
    graph = league()
    features = NodeEncoder.fit(graph, "team", 12).encode(graph)
    plays_for, in_division, _ = graph.edges.values()
    weighted = TfidfTransformer().fit_transform(sparse.hstack([plays_for.T, in_division])).toarray()
    gram = features @ features.T
    np.testing.assert_allclose(gram / gram[0, 0], weighted @ weighted.T, atol=1e-4)
    assert np.square(features).mean() == pytest.approx(1, rel=1e-3)


def test_alignment_keeps_the_leading_components_and_pads_to_its_width():
    rng = np.random.default_rng(0)
    strong, weak = rng.normal(size=(2, 200))
    graph = with_attributes(a=strong, b=strong, c=strong, d=weak)
    one = fit_alignment(graph, "node", AlignmentSettings(feature_dim=1)).encode(graph)
    assert abs(np.corrcoef(one[:, 0], strong)[0, 1]) > 0.95
    wide = fit_alignment(graph, "node", AlignmentSettings(feature_dim=9)).encode(graph)
    assert wide.dtype == np.float32
    assert wide.any(axis=0).tolist() == [True] * 2 + [False] * 7


def test_a_fitted_encoder_follows_ids_and_serves_new_nodes():
    papers, authorship, topics = library_tables()
    old = graph_of(papers, authorship, topics)
    encoder = NodeEncoder.fit(old, "paper", 16, structure_below=32)
    twins = [t[t["doi"] == "doi-000"].assign(doi="twin") for t in (papers, authorship, topics)]
    grown = map(pd.concat, zip((papers, authorship, topics), twins, strict=True))
    new = graph_of(*(table.sample(frac=1, random_state=0) for table in grown))
    before, after = encoder.encode(old), encoder.encode(new)
    np.testing.assert_allclose(after[new.rows("paper", old.ids["paper"])], before, atol=1e-5)
    np.testing.assert_allclose(after[new.rows("paper", ["twin"])], before[:1], atol=1e-5)


def test_common_words_stay_in_the_bag_and_measurements_out_of_it():
    rng = np.random.default_rng(0)
    words = (rng.random((100, 300)) < 0.1) * 1.0
    common, year, signed = rng.random(100) < 0.9, rng.integers(1990, 2020, 100), -words[:, 0]
    encoder = AttributeEncoder.fit(
        sparse.csr_array(np.c_[words, common, year, signed, rng.random(100)])
    )
    assert encoder.is_count.tolist() == [True] * 301 + [False] * 3


def test_blanks_categories_lists_and_outliers():
    graph = with_attributes(
        size=[1, 2, 3, None, 1e3],
        colour=["red", "red", None, "rare", "red"],
        tags=[["a", "b"], ["b"], [], ["a"], ["c"]],
    )
    encoder = AttributeEncoder.fit(graph.attributes["node"])
    _, encoded = encoder.blocks(graph.attributes["node"])
    size, blank, red, a, b = encoded.toarray().T
    assert size[0] < size[1] < size[3] == 0 < size[2] < size[4]
    assert [each.nonzero()[0].tolist() for each in (blank, red, a, b)] == [
        [3],
        [0, 1, 4],
        [0, 3],
        [0, 1],
    ]


def test_an_outlier_does_not_flatten_the_other_values():
    graph = with_attributes(size=[*range(100), 1e12])
    features = NodeEncoder.fit(graph, "node", 4).encode(graph)
    assert features[:100].std() > 0.1


def test_attributes_that_never_vary_give_way_to_structure():
    papers, *edges = library_tables()
    graph = graph_of(papers.assign(pages=np.nan, language="en"), *edges)
    encoder = NodeEncoder.fit(graph, "paper", 8)
    assert encoder.attributes is None
    assert encoder.encode(graph).std(0).all()


def test_a_changed_column_is_refused_by_name():
    encoder = NodeEncoder.fit(with_attributes(size=[1, 2]), "node", 2)
    with pytest.raises(InputError, match="'size' is missing"):
        encoder.encode(with_attributes(weight=[1, 2]))
    with pytest.raises(InputError, match="'size' must be numeric"):
        encoder.encode(with_attributes(size=["S", "M"]))


def test_an_ordinary_table_loses_no_column():
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(300, 100)))
    graph = hx.Graph.from_frames(nodes={"node": table})
    plan = plan_channels(graph, ["node"], (), ChannelSettings())
    encoder = fit_embeddings(graph, plan, EmbeddingSettings(embedding_dim=8))["node"]
    assert np.linalg.matrix_rank(encoder.encode(graph)) == 100
