import numpy as np
import pandas as pd
import pytest

import hetero_experts as hx
from hetero_experts.config import ChannelSettings, ViewSettings
from hetero_experts.data.channels.plan import plan_channels
from hetero_experts.data.metapaths import reach
from hetero_experts.data.metapaths.paths import parse, symmetric_paths, walks_by_length
from hetero_experts.data.metapaths.views import build_views, plan_views
from hetero_experts.errors import InputError
from tests.generated import league, library

PUBLISHED_EDGES = {
    "acm": {"paper-author-paper": 57_853, "paper-subject-paper": 4_338_213},
    "dblp": {
        "author-paper-author": 11_113,
        "author-paper-conference-paper-author": 5_000_495,
        "author-paper-term-paper-author": 7_043_571,
    },
    "aminer": {"paper-author-paper": 21_976, "paper-reference-paper": 129_824},
    "freebase": {
        "movie-actor-movie": 254_702,
        "movie-director-movie": 8_404,
        "movie-writer-movie": 10_706,
    },
}


def names(paths):
    return [path.name for path in paths]


@pytest.fixture
def films():
    """Three relations between the same two types, two of them opposite and with one name."""
    pairs = pd.DataFrame({"a": [0, 1, 1], "b": [0, 0, 1]})
    relations = [("user", "rated", "film"), ("user", "tag", "film"), ("film", "tag", "user")]
    return hx.Graph.from_frames(edges=dict.fromkeys(relations, pairs))


@pytest.fixture
def with_hub():
    """Every item is in one shop, and in one of ten boxes."""
    items = np.arange(100)
    return hx.Graph.from_frames(
        edges={
            ("item", "sold_by", "shop"): pd.DataFrame({"item": items, "shop": 0}),
            ("item", "in", "box"): pd.DataFrame({"item": items, "box": items % 10}),
        }
    )


@pytest.mark.parametrize("name", PUBLISHED_EDGES)
def test_derived_views_are_the_papers_with_the_published_edge_counts(real_data, name):
    data = hx.load_dataset(name)
    plan = plan_views(data.graph, data.node_type, (), ViewSettings())
    counts = {path: view.nnz for path, view in build_views(data.graph, plan).items()}
    assert counts == PUBLISHED_EDGES[name]
    np.testing.assert_allclose(plan.sizes["estimated edges"], list(counts.values()), rtol=0.15)


def test_symmetric_paths_return_along_the_relations_they_left_by():
    assert names(symmetric_paths(league(), "player")) == [
        "player-player",
        "player-team-player",
        "player-team-division-team-player",
    ]


@pytest.mark.parametrize("block_cells", [50, 10**7])
def test_a_view_is_the_binary_product_with_self_loops(monkeypatch, block_cells):
    monkeypatch.setattr(reach, "_BLOCK_CELLS", block_cells)
    graph = league()
    team, division, knows = (matrix.toarray() for matrix in graph.edges.values())
    expected = [knows + knows.T, team @ team.T, team @ division @ division.T @ team.T]
    views = build_views(graph, plan_views(graph, "player", (), ViewSettings()))
    for view, product in zip(views.values(), expected, strict=True):
        np.testing.assert_array_equal(view.toarray(), (product + np.eye(80)) > 0)
        assert view.has_canonical_format


def test_every_derived_name_is_unique_and_parses_back(films):
    paths = [path for level in walks_by_length(films, "user", 3) for path in level]
    assert len(set(names(paths))) == len(paths) == 3 + 9 + 27
    assert [parse(films, "user", path.name) for path in paths] == paths


def test_a_path_that_only_repeats_a_shorter_one_is_not_derived():
    graph, _ = library()  # a paper has one topic and several authors
    third = names(list(walks_by_length(graph, "paper", 3))[2])
    assert "paper-author-paper-author" in third
    assert "paper-topic-paper-topic" not in third


@pytest.mark.parametrize(
    ("written", "message"),
    [
        ("film-user", "must start at 'user'"),
        ("user-flim", "Did you mean 'film'"),
        ("user-film", "could mean any of"),
    ],
)
def test_a_path_that_cannot_be_followed_is_refused_with_the_cause(films, written, message):
    with pytest.raises(InputError, match=message):
        parse(films, "user", written)


def test_named_paths_replace_the_derived_ones():
    graph, _ = library()
    named = ("paper-topic", ("paper", "written_by", "paper"))
    channels = plan_channels(graph, ["paper"], named, ChannelSettings())
    assert names(channels.feature_paths) == ["paper", "paper-topic", "paper-author-paper"]
    assert names(channels.label_paths) == ["paper-author-paper"]
    assert names(plan_views(graph, "paper", named, ViewSettings()).paths) == ["paper-author-paper"]


def test_a_nearly_complete_view_is_left_out_unless_named(with_hub):
    plan = plan_views(with_hub, "item", (), ViewSettings())
    assert names(plan.paths) == ["item-box-item"]
    assert "item-shop-item links about 100% of all pairs" in plan.notes[0]
    assert len(plan_views(with_hub, "item", ("item-shop-item",), ViewSettings()).paths) == 1


def test_a_view_past_the_limit_is_sampled_whether_derived_or_named(with_hub, caplog):
    settings = ViewSettings(max_edges=5000, max_density=1)
    for named in [(), ("item-box-item", "item-shop-item")]:
        plan = plan_views(with_hub, "item", named, settings)
        assert sorted(names(plan.paths)) == ["item-box-item", "item-shop-item"]
        assert list(plan.sizes.query("`above max_edges`")["meta-path"]) == ["item-shop-item"]
        caplog.clear()
        assert build_views(with_hub, plan)["item-shop-item"].sum(axis=1).max() <= 33
        assert "item-shop-item is above views.max_edges" in caplog.text
