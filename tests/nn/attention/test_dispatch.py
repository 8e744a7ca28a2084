import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.utils._python_dispatch import TorchDispatchMode

from hetero_experts.nn.attention import dispatch, neighbourhoods
from hetero_experts.nn.attention.blocks import Clique, Masked
from hetero_experts.nn.attention.dense import BlockDiagonal
from hetero_experts.nn.attention.sparse import EdgeList
from tests.nn.attention.oracles import (
    MATRICES,
    clique,
    matrix_of,
    random_matrix,
    routed,
    scattered,
    seeded,
    with_gradients,
)


class LargestTensor(TorchDispatchMode):
    """Records the most elements that any operation returns."""

    size = 0

    def __torch_dispatch__(self, function, types, args=(), kwargs=None):
        out = function(*args, **(kwargs or {}))
        if isinstance(out, torch.Tensor):
            self.size = max(self.size, out.numel())
        return out


def layout(graph):
    return [(type(block), block.size) for block in graph.blocks]


@pytest.mark.parametrize("name", ["dense", "symmetric", "triangular", "clique", "mixed"])
def test_dense_graphs_stay_off_the_per_edge_route_even_when_thinned(name):
    graph = routed(MATRICES[name])
    assert isinstance(graph, BlockDiagonal)
    assert isinstance(graph.drop_edges(0.5, seeded()), BlockDiagonal)


def test_large_cliques_take_prefix_sums_and_small_components_share_a_mask():
    assert layout(routed(MATRICES["mixed"])) == [(Clique, 260), (Masked, 149)]


def test_one_missing_edge_is_not_a_clique():
    matrix = clique(50)
    matrix[3, 4] = False
    assert layout(routed(matrix)) == [(Masked, 50)]


def test_one_directed_edge_joins_two_components():
    matrix = torch.block_diag(clique(250), clique(250))
    assert layout(routed(matrix)) == [(Clique, 250), (Clique, 250)]
    matrix[0, -1] = True
    assert layout(routed(matrix)) == [(Masked, 500)]


@pytest.mark.parametrize(
    "matrix",
    [MATRICES["sparse"], random_matrix(900, 0.04), scattered(*[clique(30)] * 40)],
    ids=["few edges", "one thin component", "many small cliques"],
)
def test_sparse_graphs_take_the_per_edge_route(matrix):
    assert isinstance(routed(matrix), EdgeList)


def test_a_sparse_graph_never_builds_anything_quadratic():
    size = 5000
    nodes = torch.arange(size)
    senders = torch.stack([nodes, (nodes + 1) % size], dim=1).sort().values.flatten()
    scores = 100 * torch.randn(size, 2, generator=seeded())
    with LargestTensor() as largest:
        graph = neighbourhoods(2 * torch.arange(size + 1), senders).drop_edges(0.1, seeded())
        with_gradients(graph.attend, scores, scores, torch.ones(size, 2, 4))
    assert largest.size == size * 2 * 4


@pytest.mark.parametrize("density", [0, 0.02, 0.06, 0.07, 0.5])
def test_masks_stay_in_proportion_to_the_edges_even_around_a_hub(density):
    matrix = random_matrix(1000, density)
    matrix[0] = matrix[:, 0] = True
    graph = routed(matrix)
    blocks = graph.blocks if isinstance(graph, BlockDiagonal) else []
    assert sum(block.size**2 for block in blocks) <= dispatch.EDGE_COST * graph.num_edges


@given(size=st.integers(1, 60), density=st.sampled_from([0, 0.01, 0.03]), seed=st.integers(0, 999))
def test_cutting_a_graph_into_blocks_loses_no_edge(size, density, seed):
    matrix = random_matrix(size, density, seed)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(dispatch, "EDGE_COST", 10**9)
        patch.setattr(dispatch, "SHARED_BLOCK_SIZE", 3)
        graph = routed(matrix)
    assert isinstance(graph, BlockDiagonal)
    assert torch.equal(matrix_of(graph), matrix)


def test_indices_may_be_32_bit():
    graph = neighbourhoods(torch.tensor([0, 2, 3]).int(), torch.tensor([0, 1, 1]).int())
    assert matrix_of(graph).tolist() == [[True, True], [False, True]]


@pytest.mark.parametrize(
    ("row_starts", "senders", "message"),
    [
        ([0], [], "1 row or more"),
        ([1, 2], [0, 0], "rise from 0"),
        ([0, 1, 3], [0, 1], "number of edges"),
        ([0, 2, 1, 3], [0, 1, 2], "rise from 0"),
        ([0, 1, 3], [0, 1, 2], "from 0 to 1"),
        ([0, 2, 3], [-1, 0, 1], "from 0 to 1"),
        ([0, 2, 3], [1, 0, 1], "ascending"),
        ([0, 3, 4], [0, 1, 1, 1], "repeats"),
        ([0, 1, 2], [0, 0], "self-loop"),
    ],
)
def test_a_malformed_matrix_is_refused(row_starts, senders, message):
    with pytest.raises(ValueError, match=message):
        neighbourhoods(torch.tensor(row_starts), torch.tensor(senders, dtype=torch.int64))
