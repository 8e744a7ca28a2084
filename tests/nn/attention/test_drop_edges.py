import math

import pytest
import torch

from hetero_experts.nn.masks import keep_mask
from tests.nn.attention.oracles import MATRICES, ROUTES, matrix_of, seeded

MATRIX = MATRICES["mixed"]
LOOPS = torch.eye(len(MATRIX), dtype=torch.bool)

every_route = pytest.mark.parametrize("route", ROUTES.values(), ids=ROUTES)


def assert_share(events, probability):
    """The share of true events is within four standard errors of their probability."""
    error = math.sqrt(probability * (1 - probability) / len(events))
    assert events.double().mean().item() == pytest.approx(probability, abs=4 * error)


@every_route
@pytest.mark.parametrize("rate", [0, 0.3, 0.5, 1])
def test_edges_go_at_the_given_rate_and_self_loops_stay(route, rate):
    graph = route(MATRIX)
    thinned = graph.drop_edges(rate, seeded())
    kept = matrix_of(thinned)
    assert_share(kept[MATRIX & ~LOOPS], 1 - rate)
    assert kept.diagonal().all()
    assert not kept[~MATRIX].any()
    assert thinned.num_edges == kept.sum()
    assert torch.equal(matrix_of(graph), MATRIX)


@every_route
def test_the_two_directions_of_an_edge_are_dropped_independently(route):
    kept = matrix_of(route(MATRIX).drop_edges(0.3, seeded()))
    assert_share((kept & kept.T)[(MATRIX & MATRIX.T).triu(1)], 0.7**2)


@every_route
def test_the_generator_alone_decides_and_advances(route):
    graph, generator = route(MATRIX), seeded()
    first, second = (matrix_of(graph.drop_edges(0.3, generator)) for _ in range(2))
    assert torch.equal(matrix_of(graph.drop_edges(0.3, seeded())), first)
    assert_share((first & second)[MATRIX & ~LOOPS], 0.7**2)


@pytest.mark.parametrize("rate", [0.001, 0.002, 0.999])
def test_a_rate_is_not_rounded_to_a_byte(rate):
    assert_share(keep_mask(1_000_003, rate, seeded()), 1 - rate)


@every_route
@pytest.mark.parametrize("rate", [-0.1, 1.1, math.nan])
def test_a_rate_that_is_no_probability_is_refused(route, rate):
    with pytest.raises(ValueError, match="from 0 to 1"):
        route(MATRICES["sparse"]).drop_edges(rate, seeded())
