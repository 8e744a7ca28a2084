"""A link task's split, its false pairs and its walk channels, against naive oracles."""

from functools import reduce

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import hetero_experts as hx
from hetero_experts.config import ChannelSettings, SplitSettings
from hetero_experts.data.channels import pair_walks
from hetero_experts.data.channels.plan import plan_channels
from hetero_experts.data.channels.propagation import build_operators
from hetero_experts.data.graphs.graph import Relation
from hetero_experts.data.tasks.dataset import Dataset
from hetero_experts.data.tasks.links import LinkTask
from hetero_experts.data.tasks.pairs import Pairs, edges_of
from tests.generated import KNOWS, PLAYS, listening_graph, listening_tables

GRAPH = listening_graph(*listening_tables())
RELATIONS = st.sampled_from([Relation(*PLAYS), Relation(*KNOWS)])


def ids(pairs, relation, graph=GRAPH):
    return set(pairs.to_frame(graph, relation).itertuples(index=False, name=None))


def linked(graph):
    """Every pair of ids that any relation links, in both directions."""
    pairs = set().union(*(ids(edges_of(graph, each), each, graph) for each in graph.edges))
    return pairs | {pair[::-1] for pair in pairs}


@given(RELATIONS, st.integers(0, 100))
def test_held_out_edges_leave_every_relation_in_both_directions(relation, seed):
    split = LinkTask(relation).split(GRAPH, SplitSettings(seed=seed))
    parts = [
        ids(p[p.true], relation) for p in (split.train, split.validation, split.test["uniform"])
    ]
    train, validation, test = (part | {pair[::-1] for pair in part} for part in parts)
    assert all(parts)
    assert len(train | validation | test) == len(train) + len(validation) + len(test)
    assert linked(split.known_graph(GRAPH)) == linked(GRAPH) - validation - test
    assert linked(split.training_graph(GRAPH)) == linked(GRAPH) - train - validation - test


@given(RELATIONS, st.integers(0, 100))
def test_false_test_pairs_are_unlinked_and_keep_the_sources(relation, seed):
    test, edges = LinkTask(relation).split(GRAPH, SplitSettings(seed=seed)).test, linked(GRAPH)
    near = {node: {b for a, b in edges if a == node} for node, _ in edges}
    for pairs in test.values():
        assert not any(a == b or (a, b) in edges for a, b in ids(pairs[~pairs.true], relation))
    uniform, hard = test["uniform"], test["two_hop"]
    assert sorted(uniform.sources[uniform.true]) == sorted(uniform.sources[~uniform.true])
    assert all(near[a] & near[b] for a, b in ids(hard[~hard.true], relation))
    assert (~hard.true).sum() > 0.7 * hard.true.sum()


@pytest.mark.parametrize("listed", [False, True])
def test_a_node_keeps_an_edge_if_nothing_else_brings_it_into_the_graph(listed):
    plays = pd.DataFrame(np.random.default_rng(0).integers([200, 4000], size=(2000, 2)))
    nodes = {"song": pd.DataFrame(index=range(4000))} if listed else {}
    graph = hx.Graph.from_frames(nodes, {PLAYS: plays, KNOWS: pd.DataFrame([(0, 1), (2, 3)])})
    split = LinkTask(Relation(*PLAYS)).split(graph, SplitSettings())
    remaining = split.training_graph(graph).edges[PLAYS].sum(axis=0)
    for pairs in split.parts().values():
        assert remaining[pairs.targets[pairs.true]].all() != listed
    assert split.validation.true.sum() > 0.01 * len(plays)
    # Few users have a friend to lead to a song, and the others' true pairs have no rival.
    assert [pairs.true.mean() for pairs in split.test.values()] == [0.5, 0.5]


def test_the_split_follows_the_ids_and_not_the_rows():
    shuffled = listening_graph(
        *(each.sample(frac=1, random_state=1) for each in listening_tables())
    )
    ours, theirs = (Dataset(each, LinkTask(Relation(*PLAYS))) for each in (GRAPH, shuffled))
    for part in ("train", "validation", "test"):
        assert set(map(tuple, ours.pairs(part).values)) == set(
            map(tuple, theirs.pairs(part).values)
        )
    assert len(ours.pairs("test")) == np.ceil(0.2 * GRAPH.edges[PLAYS].nnz)


def test_fixed_test_pairs_are_used_as_given_even_if_the_graph_has_them():
    relation = Relation(*PLAYS)
    edge = edges_of(GRAPH, relation)[:1]
    data = Dataset(
        GRAPH, LinkTask(relation, Pairs.join(edge, Pairs.of(*np.ones((2, 1)), true=False)))
    )
    assert data.pairs("test", "fixed")["label"].tolist() == [True, False]
    assert not ids(edge, relation) & linked(data.graph)
    with pytest.raises(hx.InputError, match="Valid names: fixed"):
        data.pairs("test", "uniform")
    with pytest.raises(hx.InputError, match="link task"):
        data.labels()


@pytest.mark.parametrize("relation", [PLAYS, KNOWS])
@pytest.mark.parametrize(("cells", "speedup"), [(500, 1e-9), (10**6, 1e-9), (500, 1e9)])
def test_walk_channels_are_entries_of_the_paths_products(relation, cells, speedup, monkeypatch):
    monkeypatch.setattr(pair_walks, "_PRODUCT_SPEEDUP", speedup)
    monkeypatch.setattr(pair_walks, "_BLOCK_CELLS", cells)
    monkeypatch.setattr(pair_walks, "_LOOKUPS_AT_ONCE", cells)
    plan = plan_channels(GRAPH, relation[::2], (), ChannelSettings(max_channels=99))
    operators, shape = build_operators(GRAPH, plan), GRAPH.edges[relation].shape
    pairs = Pairs.of(*np.random.default_rng(0).integers(shape, size=(300, 2)).T, true=True)
    channels = pair_walks.pair_channels(plan, operators, pairs)
    assert {len(path.steps) for path in plan.label_paths} == {2, 3}
    for path in plan.label_paths:
        whole = reduce(np.matmul, [operators[step].toarray() for step in path.steps])
        expected = np.log1p(100 * shape[1] * whole[pairs.sources, pairs.targets])
        np.testing.assert_allclose(channels[path.name][:, 0], expected, atol=1e-4)
    plays = np.diff(GRAPH.edges[PLAYS].indptr)[pairs.sources]
    assert np.isclose(channels["source degrees"].T, np.log1p(plays)).all(1).any()


@pytest.mark.parametrize(
    ("rows", "message"), [(range(3), "has 6 edges"), (range(12), "nearly every pair")]
)
def test_a_relation_with_nothing_to_learn_is_refused(rows, message):
    complete = pd.DataFrame([(a, b) for a in rows for b in range(2)])
    graph = hx.Graph.from_frames(edges={("a", "to", "b"): complete})
    with pytest.raises(hx.InputError, match=message):
        hx.LinkPredictor(validation_edges=0).fit(graph, "to")
