from functools import partial

import pytest
import torch

from hetero_experts.nn.attention.reconstruction import SAMPLED_STRIP_ROWS
from tests.nn.attention.oracles import MATRICES, ROUTES, assert_matches, cosines, seeded
from tests.nn.attention.test_dispatch import LargestTensor

pytestmark = pytest.mark.parametrize("route", ROUTES.values(), ids=ROUTES)


@pytest.mark.parametrize("matrix", MATRICES.values(), ids=MATRICES)
@pytest.mark.parametrize("dtype", [torch.float32, torch.float64], ids=str)
def test_sampled_rows_and_their_gradient_match_those_rows_of_equation_8(route, matrix, dtype):
    z = 0.4 * torch.randn(len(matrix), 64, generator=seeded(), dtype=dtype)
    nodes = torch.randperm(len(matrix), generator=seeded())[:150]
    sampled = partial(route(matrix).sampled_cosines, nodes=nodes)
    assert_matches(sampled, lambda z: cosines(matrix, z)[nodes], z)


def test_one_strip_exists_at_a_time_and_none_is_kept_for_the_backward_pass(route):
    graph = route(MATRICES["dense"])
    z = torch.ones(graph.num_nodes, 4, requires_grad=True)
    kept = []
    with torch.autograd.graph.saved_tensors_hooks(lambda x: kept.append(x.numel()), lambda x: x):
        graph.sampled_cosines(z, torch.arange(200))
    assert max(kept) <= z.numel()
    with LargestTensor() as largest:
        graph.sampled_cosines(z, torch.arange(200)).sum().backward()
    assert largest.size == SAMPLED_STRIP_ROWS * graph.num_nodes
