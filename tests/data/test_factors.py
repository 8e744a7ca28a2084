import numpy as np
import pandas as pd
import pytest
import torch

import hetero_experts as hx
from hetero_experts.config import ViewSettings
from hetero_experts.data.metapaths.factored_views import factor_views
from hetero_experts.data.metapaths.views import plan_views
from hetero_experts.learning.choe.experts import walks_of


def dense_walk(graph, path):
    chances = np.eye(len(graph.ids[path.start]))
    for step in path.steps:
        weights = step.matrix(graph).toarray()
        chances = chances @ (weights / weights.sum(1, keepdims=True).clip(min=1e-9))
    dead_ends = 1 - chances.sum(1)
    if len(path.steps) == 2:
        chances -= np.diag(chances.diagonal() / 2)
    chances += np.diag(dead_ends)
    return chances / chances.sum(1, keepdims=True)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("named", ["a-a", "a-b-a", "a-b-c-b-a", "a-b-c-a"])
def test_factors_multiply_to_the_walk_with_dead_ends_and_halved_returns(named, seed):
    rng = np.random.default_rng(seed)
    relations = [(one, one + other, other) for one, other in ("aa", "ab", "bc", "ca")]
    graph = hx.Graph.from_frames(
        {"a": pd.DataFrame(index=range(12))},
        {relation: pd.DataFrame(rng.integers(10, size=(14, 2))) for relation in relations},
    )
    plan = plan_views(graph, "a", (named,), ViewSettings())
    (walk,), expected = walks_of(factor_views(graph, plan)), dense_walk(graph, plan.paths[0])
    np.testing.assert_allclose(walk.aggregate(torch.eye(12)), expected, atol=1e-6)
    if named == "a-b-a":
        np.fill_diagonal(expected, 0)
        np.testing.assert_allclose(walk.from_others(torch.eye(12)), expected, atol=1e-6)
