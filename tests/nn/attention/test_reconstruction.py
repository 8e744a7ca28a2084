from functools import partial

import pytest
import torch

from tests.nn.attention.oracles import MATRICES, ROUTES, assert_matches, cosines, seeded

pytestmark = pytest.mark.parametrize("route", ROUTES.values(), ids=ROUTES)


@pytest.mark.parametrize("matrix", MATRICES.values(), ids=MATRICES)
@pytest.mark.parametrize("dtype", [torch.float32, torch.float64], ids=str)
def test_cosines_and_their_gradient_match_equation_8(route, matrix, dtype):
    z = 0.4 * torch.randn(len(matrix), 16, generator=seeded(), dtype=dtype)
    assert_matches(route(matrix).reconstruction_cosines, partial(cosines, matrix), z)


@pytest.mark.parametrize("scale", [0, 10])
def test_zero_and_saturating_embeddings_match_equation_8(route, scale):
    matrix = MATRICES["mixed"]
    z = scale * torch.randn(len(matrix), 4, generator=seeded())
    assert_matches(route(matrix).reconstruction_cosines, partial(cosines, matrix), z)


def test_nothing_larger_than_the_embeddings_is_kept_for_the_backward_pass(route):
    graph = route(MATRICES["dense"])
    z = torch.ones(graph.num_nodes, 4, requires_grad=True)
    kept = []
    with torch.autograd.graph.saved_tensors_hooks(lambda x: kept.append(x.numel()), lambda x: x):
        graph.reconstruction_cosines(z)
    assert max(kept) == z.numel()
