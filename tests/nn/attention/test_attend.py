from functools import partial

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from hetero_experts.nn.attention import blocks
from tests.nn.attention.oracles import (
    MATRICES,
    ROUTES,
    assert_matches,
    attention,
    matrix_of,
    one_block,
    random_matrix,
    seeded,
    with_gradients,
)

SCORES = {
    "ordinary": lambda s, r: (s, r),
    "tied": lambda s, r: (s.round(), r.round()),
    "zero": lambda s, r: (0 * s, 0 * r),
    "high": lambda s, r: (s + 100, r + 100),
    "low": lambda s, r: (s - 100, r - 100),
    "opposed": lambda s, r: (s + 100, r - 100),
    "wide": lambda s, r: (30 * s.sign(), 30 * r),
    "extreme receivers": lambda s, r: (s, r + 100 * r.sign()),
    "extreme": lambda s, r: (s + 100 * s.sign(), r + 100 * r.sign()),
    "one outlier": lambda s, r: (s.index_fill(0, torch.tensor(0), 1000), r),
}

every_route = pytest.mark.parametrize("route", ROUTES.values(), ids=ROUTES)


def inputs(size, heads=2, dim=5, seed=0):
    generator = seeded(seed)
    scores = torch.randn(2, size, heads, generator=generator)
    return *scores, torch.randn(size, heads, dim, generator=generator)


@every_route
@pytest.mark.parametrize("matrix", MATRICES.values(), ids=MATRICES)
@pytest.mark.parametrize("dtype", [torch.float32, torch.float64], ids=str)
def test_values_and_gradients_match_the_definition(route, matrix, dtype):
    tensors = (x.to(dtype) for x in inputs(len(matrix), dim=32))
    assert_matches(route(matrix).attend, partial(attention, matrix), *tensors)


@every_route
@pytest.mark.parametrize("name", ["sparse", "clique", "mixed"])
@pytest.mark.parametrize("scores", SCORES.values(), ids=SCORES)
def test_awkward_scores_match_the_definition(route, name, scores):
    matrix = MATRICES[name]
    *plain, values = inputs(len(matrix))
    assert_matches(route(matrix).attend, partial(attention, matrix), *scores(*plain), values)


@every_route
def test_a_thinned_graph_attends_over_the_edges_that_are_left(route):
    graph = route(MATRICES["mixed"]).drop_edges(0.5, seeded())
    assert_matches(graph.attend, partial(attention, matrix_of(graph)), *inputs(graph.num_nodes))


def test_a_mask_of_more_than_eight_tiles_matches_the_definition(monkeypatch):
    monkeypatch.setattr(blocks, "TILE_ROWS", 16)
    matrix = MATRICES["dense"]
    assert_matches(one_block(matrix).attend, partial(attention, matrix), *inputs(len(matrix)))


@every_route
@given(
    size=st.integers(1, 40),
    density=st.sampled_from([0, 0.1, 0.5, 1]),
    heads=st.integers(1, 3),
    dim=st.integers(1, 4),
    scale=st.sampled_from([0.01, 1, 50, 1000]),
    seed=st.integers(0, 999),
)
def test_any_small_graph_matches_the_definition(route, size, density, heads, dim, scale, seed):
    matrix = random_matrix(size, density, seed)
    senders, receivers, values = (x.double() for x in inputs(size, heads, dim, seed))
    definition = partial(attention, matrix)
    assert_matches(route(matrix).attend, definition, scale * senders, scale * receivers, values)


@every_route
@given(size=st.integers(2, 40), seed=st.integers(0, 999))
def test_renumbering_the_nodes_renumbers_the_result(route, size, seed):
    matrix, tensors = random_matrix(size, 0.3, seed), inputs(size, seed=seed)
    order = torch.randperm(size, generator=seeded(seed))
    renumbered = route(matrix[order][:, order]).attend(*(x[order] for x in tensors))
    torch.testing.assert_close(renumbered, route(matrix).attend(*tensors)[order])


@every_route
def test_results_repeat_bit_for_bit(route):
    matrix = MATRICES["mixed"]
    first, second = (with_gradients(route(matrix).attend, *inputs(len(matrix))) for _ in range(2))
    assert all(map(torch.equal, first, second))


@every_route
@pytest.mark.parametrize("matrix", MATRICES.values(), ids=MATRICES)
def test_aggregate_multiplies_by_the_matrix(route, matrix):
    graph, x = route(matrix), torch.randn(len(matrix), 20, generator=seeded())
    assert (graph.num_nodes, graph.num_edges) == (len(matrix), matrix.sum())
    torch.testing.assert_close(graph.aggregate(x), matrix.float() @ x, atol=1e-4, rtol=1e-4)
