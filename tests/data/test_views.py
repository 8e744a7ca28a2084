import numpy as np
import pandas as pd
import pytest

import hetero_experts as hx
from hetero_experts import storage
from hetero_experts.config import ViewSettings
from hetero_experts.data.metapaths import reach
from hetero_experts.data.metapaths.views import build_views, plan_views
from tests.generated import library

# The last two are not symmetric, and have dead ends.
PATHS = ("a-b-a", "a-b-c-b-a", "a-a", "a-b-c-a", "a-c-b-a")
SIZES = {"a": 120, "b": 40, "c": 15}


def web(order_seed=0):
    """One graph under its ids, with rows in an order that depends on the seed."""
    rng, order = np.random.default_rng(0), np.random.default_rng(order_seed)
    nodes = {name: pd.DataFrame(index=order.permutation(size)) for name, size in SIZES.items()}
    edges = {
        (one, one + other, other): pd.DataFrame(
            {"from": rng.integers(SIZES[one], size=n), "to": rng.integers(SIZES[other], size=n)}
        ).sample(frac=1, random_state=order_seed)
        for one, other, n in [("a", "b", 250), ("b", "c", 30), ("a", "c", 60), ("a", "a", 300)]
    }
    return hx.Graph.from_frames(nodes, edges)


def by_id(graph, **settings):
    views = build_views(graph, plan_views(graph, "a", PATHS, ViewSettings(**settings)))
    assert all(view.has_canonical_format and view.dtype == bool for view in views.values())
    order = graph.ids["a"].argsort()
    return np.stack([view.toarray()[order][:, order] for view in views.values()])


def hub(num_nodes, members):
    links = pd.DataFrame({"a": range(members), "b": 0})
    nodes = {"a": pd.DataFrame(index=range(num_nodes))}
    return hx.Graph.from_frames(nodes, {("a", "in", "b"): links})


def test_a_sampled_view_has_true_edges_and_self_loops_within_the_cap():
    exact, capped = by_id(web()), by_id(web(), max_edges=1, max_neighbours=3)
    assert (capped <= exact).all()
    assert capped.diagonal(axis1=1, axis2=2).all()
    assert (capped.sum(2).max(1) == 3 + 1).all()


def test_enough_walks_find_every_edge():
    np.testing.assert_array_equal(by_id(web(), max_edges=1, max_neighbours=5000), by_id(web()))


def test_no_walk_is_lost_to_a_dead_end():
    exact, capped = by_id(web())[-2:], by_id(web(), max_edges=1, max_neighbours=1)[-2:]
    assert (capped.sum(2) > 1)[exact.sum(2) > 1].mean() > 0.85  # the others came back to the start


def test_the_order_of_rows_does_not_change_a_sampled_view():
    one, other = (by_id(web(seed), max_edges=1, max_neighbours=3) for seed in (1, 2))
    np.testing.assert_array_equal(one, other)


def test_a_hub_linked_to_everything_gives_linearly_many_edges_spread_evenly():
    graph = hub(20_000, 20_000)
    plan = plan_views(graph, "a", (), ViewSettings(max_neighbours=8))
    (view,) = build_views(graph, plan).values()
    assert 8.9 * 20_000 < view.nnz <= 9 * 20_000
    assert view.sum(0).max() < 30


def test_a_hub_that_an_even_sample_misses_is_still_sampled(monkeypatch):
    monkeypatch.setattr(reach, "_BLOCK_CELLS", 1)
    graph = hub(20_000, 100)
    plan = plan_views(graph, "a", (), ViewSettings(max_edges=5000))
    assert reach.Reach(graph, "a").estimate_pairs(plan.paths[0].steps) == 0
    assert plan.sizes[["estimated edges", "above max_edges"]].to_numpy().tolist() == [
        [10_000, True]
    ]


def test_a_stored_plan_keeps_its_caps(tmp_path):
    plan = plan_views(web(), "a", PATHS, ViewSettings(max_edges=1, max_neighbours=3))
    storage.save(plan, tmp_path / "plan.safetensors")
    assert storage.load(tmp_path / "plan.safetensors").caps == dict.fromkeys(plan.caps, 3) != {}


@pytest.mark.parametrize("sampled_rows", [20, 10**6])
def test_pretraining_and_tuning_run_past_both_limits(sampled_rows):
    graph, labels = library()
    settings = {"epochs": 3, "hidden_dim": 16, "max_edges": 100, "max_neighbours": 4}
    exact, pool = (
        hx.ExpertPool("paper", **settings, **limits).fit(graph, "paper")
        for limits in ({}, {"max_nodes": 10, "sampled_rows": sampled_rows})
    )
    first, estimate = (each.history["edge_loss"].iloc[0] for each in (exact, pool))
    assert estimate == pytest.approx(first, rel=0.1 if sampled_rows == 20 else 1e-5)
    assert estimate != first or sampled_rows > 20

    model = hx.FewShotClassifier(pool, epochs=5).fit(graph, "paper", labels.groupby(labels).head(3))
    assert model.state.plan.caps
    np.testing.assert_allclose(model.predict_proba(graph).sum(axis=1), 1, rtol=1e-5)
