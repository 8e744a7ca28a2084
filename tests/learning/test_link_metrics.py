import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hetero_experts.data.tasks.pairs import Pairs
from hetero_experts.learning.metrics.links import link_scores


@given(st.integers(0, 1000), st.integers(2, 60))
def test_the_scores_agree_with_counting_pair_by_pair(seed, count):
    rng = np.random.default_rng(seed)
    sources, scores = rng.integers(3, size=count), rng.integers(5, size=count) / 4  # many ties
    true = rng.permutation(np.arange(count) % 2 == 0)

    def beaten_by(pair, rivals):
        return (scores[rivals] > scores[pair]).sum() + (scores[rivals] == scores[pair]).sum() / 2

    edges = np.flatnonzero(true)
    ranks = np.array([1 + beaten_by(i, ~true & (sources == sources[i])) for i in edges])
    expected = {
        "auc": 1 - np.mean([beaten_by(i, ~true) for i in edges]) / (~true).sum(),
        "average_precision": np.mean([true[scores >= scores[i]].mean() for i in edges]),
        "precision": true[scores > 0.5].sum() / max((scores > 0.5).sum(), 1),
        "mrr": np.mean([1 / ranks[sources[edges] == s].min() for s in set(sources[edges])]),
    } | {f"hits_at_{k}": (ranks <= k).mean() for k in (1, 3, 10)}
    assert link_scores(Pairs(sources, sources, true), scores) == pytest.approx(expected)
