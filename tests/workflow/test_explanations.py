"""Every backbone's explanations find a signal that is planted at the end of one meta-path."""

import numpy as np
import pandas as pd
import pytest

import hetero_experts as hx
from hetero_experts.learning.hope.registry import BACKBONES


def planted():
    """Only the institutes of a paper's author have attributes that tell its class."""
    rng, count = np.random.default_rng(0), 240
    labels = pd.Series(rng.integers(3, size=count))
    own = pd.DataFrame({"from": range(count), "to": range(count)})
    nodes = {
        name: pd.DataFrame(rng.normal(size=(count, 3)))
        for name in ("paper", "author", "institute", "city", "venue")
    }
    nodes["institute"] += 6 * np.eye(3)[labels]
    ends = [("paper", "author"), ("paper", "venue"), ("author", "institute"), ("author", "city")]
    return hx.Graph.from_frames(nodes, {(a, f"{a}_{b}", b): own for a, b in ends}), labels


@pytest.mark.parametrize("backbone", BACKBONES)
def test_the_planted_path_stands_out(backbone):
    graph, labels = planted()
    settings = {"hidden_dim": 32, "epochs": 40, "learning_rate": 0.02, "averaging": 0.5, "hops": 2}
    model = hx.NodeClassifier(backbone, **settings).fit(graph, "paper", labels[:200])
    assert (model.predict(graph, labels.index[200:]) == labels[200:]).mean() > 0.9
    explanation = model.explain(graph, labels.index[200:])
    # Where a backbone mixes paths, all that the planted one carries passes its first step too.
    mixes = BACKBONES[backbone].family != "metapaths"
    means = explanation.drop(columns=["paper-author"] * mixes).mean()
    others = means.drop("paper-author-institute")
    assert {"paper", "paper-venue", "paper-author-city"} <= set(others.index)
    assert means["paper-author-institute"] > 3 * others.abs().max()
    alone = model.explain(graph, [200])
    np.testing.assert_allclose(alone, explanation.loc[[200]], atol=1e-3)
