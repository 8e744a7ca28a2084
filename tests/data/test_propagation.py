from dataclasses import replace
from functools import reduce

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import hetero_experts as hx
from hetero_experts.config import ChannelSettings
from hetero_experts.data.channels.plan import plan_channels
from hetero_experts.data.channels.propagation import (
    build_operators,
    propagate_features,
    propagate_labels,
)
from hetero_experts.data.tasks.targets import encode_labels
from hetero_experts.errors import InputError

SETTINGS = ChannelSettings(hops=3, label_hops=4, max_channels=200)
seeds = st.integers(0, 10_000)


def random_graph(seed):
    """With repeated edges, self-loops and isolated nodes."""
    rng = np.random.default_rng(seed)
    relations = [("a", "x", "b"), ("c", "y", "b"), ("a", "z", "a")]
    graph = hx.Graph.from_frames(
        nodes={name: pd.DataFrame(index=range(12)) for name in "abc"},
        edges={relation: pd.DataFrame(rng.integers(11, size=(20, 2))) for relation in relations},
    )
    plan = plan_channels(graph, ["a"], (), SETTINGS)
    return graph, plan, build_operators(graph, plan)


def dense_operator(graph, path):
    factors = [np.eye(12)]
    for step in path.steps:
        weights = graph.edges[step.relation].toarray().astype(float)
        if step.start == step.end:
            weights = np.maximum(weights, weights.T)
        elif step.backwards:
            weights = weights.T
        factors.append(weights / weights.sum(1, keepdims=True).clip(min=1))
    return reduce(np.matmul, factors)


def label_channels(seed, labels):
    graph, plan, operators = random_graph(seed)
    return propagate_labels(plan, operators, encode_labels(graph, "a", labels))


@given(seeds)
def test_a_feature_channel_is_the_product_of_row_means(seed):
    graph, plan, operators = random_graph(seed)
    rng = np.random.default_rng(seed)
    features = {name: rng.normal(size=(12, 2 + i)).astype("f") for i, name in enumerate("abc")}
    channels = propagate_features(plan, operators, features)
    assert list(channels) == [path.name for path in plan.feature_paths]
    for path in plan.feature_paths:
        expected = dense_operator(graph, path) @ features[path.end]
        np.testing.assert_allclose(channels[path.name], expected, atol=1e-5)


@given(seeds)
def test_a_label_channel_is_the_product_without_the_nodes_own_fold(seed):
    graph, plan, operators = random_graph(seed)
    labels = pd.Series([[0], [1, 2], [2], [0], [], [1], [1], [2]], [7, 0, 2, 3, 9, 11, 4, 5])
    targets, known = encode_labels(graph, "a", labels), np.zeros((12, 3))
    for node, classes in labels.items():
        known[node, classes] = 1
    channels = propagate_labels(plan, operators, targets)
    assert {len(path.steps) for path in plan.label_paths} == {1, 2, 3, 4}
    for path in plan.label_paths:
        operator = dense_operator(graph, path)
        for row, fold in zip(targets.rows, targets.folds, strict=True):
            operator[row, targets.rows[targets.folds == fold]] = 0
            operator[row] *= 10 / 9
        np.testing.assert_allclose(channels[path.name], operator @ known, atol=1e-6)


@given(seeds, st.integers(0, 8))
def test_a_node_never_sees_its_own_label(seed, node):
    labels = pd.Series(np.arange(9) % 3)
    changed = labels.copy()
    changed[node] = (labels[node] + 1) % 3
    before, after = label_channels(seed, labels), label_channels(seed, changed)
    for name in before:
        np.testing.assert_array_equal(before[name][node], after[name][node])


@given(seeds, st.integers(0, 11))
def test_in_self_training_no_node_sees_its_own_label_or_guess(seed, node):
    graph, plan, operators = random_graph(seed)
    targets = encode_labels(graph, "a", pd.Series([0, 1, 2, 0]))
    guesses = np.random.default_rng(seed).dirichlet(np.ones(3), 12).astype("f")
    known = np.concatenate([targets.indicators, guesses[4:]])
    channels = propagate_labels(plan, operators, targets, guesses)
    others = targets.node_folds != targets.node_folds[node]
    for path in plan.label_paths:
        expected = dense_operator(graph, path)[node, others] @ known[others] * 10 / 9
        np.testing.assert_allclose(channels[path.name][node], expected, atol=1e-6)


@given(seeds)
def test_a_subgraph_channel_is_the_mean_over_all_its_edges_at_each_hop(seed):
    graph = random_graph(seed)[0]
    binary = replace(graph, edges={name: each.sign() for name, each in graph.edges.items()})
    plan = plan_channels(binary, ["a"], (), ChannelSettings(family="subgraphs", hops=3))
    rng = np.random.default_rng(seed)
    features = {name: rng.normal(size=(12, 2 + i)).astype("f") for i, name in enumerate("abc")}
    channels = propagate_features(plan, build_operators(binary, plan), features)
    # `y` alone never touches `a`, and adds nothing without `x`.
    assert sorted(channels) == [
        "a",
        "a via x",
        "a via x, y",
        "a via x, z",
        "a via x, z, y",
        "a via z",
    ]
    everyone = np.concatenate([np.pad(x, [(0, 0), (0, 4 - x.shape[1])]) for x in features.values()])
    for subgraph in plan.subgraphs:
        links = np.zeros((3, 12, 3, 12))
        for relation in {step.relation for step in subgraph.steps}:
            ends = "abc".index(relation.source), slice(None), "abc".index(relation.target)
            links[ends] = binary.edges[relation].toarray()
        links = np.maximum(links.reshape(36, 36), links.reshape(36, 36).T)
        mean = links / links.sum(1, keepdims=True).clip(min=1)
        hops = [(np.linalg.matrix_power(mean, hop) @ everyone)[:12] for hop in range(4)]
        np.testing.assert_allclose(channels[subgraph.name], np.hstack(hops), atol=1e-5)


def test_long_paths_give_way_on_a_graph_with_many_nodes(caplog):
    for rows, longest in {12 * 12: 2, 12 * 13: 3}.items():  # 2, 4 and 7 paths of 1 to 3 steps
        plan = plan_channels(random_graph(0)[0], ["a"], (), ChannelSettings(max_rows=rows))
        assert max(len(path.steps) for path in plan.feature_paths) == longest
    assert "3 steps or more are left out" in caplog.text


def test_channels_past_the_memory_limit_are_refused():
    graph, _, operators = random_graph(0)
    plan = plan_channels(graph, ["a"], (), ChannelSettings(max_gigabytes=1e-6))
    with pytest.raises(InputError, match=r"channels\.max_gigabytes"):
        propagate_features(plan, operators, dict.fromkeys("abc", np.ones((12, 50), "f")))
