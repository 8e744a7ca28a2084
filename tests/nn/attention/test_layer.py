import pytest
import torch

from hetero_experts import load_dataset
from hetero_experts.config import ViewSettings
from hetero_experts.data.metapaths.views import build_views, plan_views
from hetero_experts.nn.attention import GraphAttention, neighbourhoods
from hetero_experts.nn.attention.dense import BlockDiagonal
from tests.nn.attention.oracles import MATRICES, ROUTES, seeded

GATCONV_NAMES = {"weight": "fc.weight", "sender": "attn_l", "receiver": "attn_r", "bias": "bias"}


@pytest.fixture
def dgl():
    torch.manual_seed(0)
    return pytest.importorskip("dgl")


def assert_matches_gatconv(dgl, graph, receivers, senders, x, *, heads, dim):
    """Compare the output and every gradient, relative to the largest entry of each."""
    layer = GraphAttention(x.shape[1], heads * dim, heads).to(x.dtype)
    stock = dgl.nn.GATConv(x.shape[1], dim, heads).double()
    twins = {layer.get_parameter(a): stock.get_parameter(b) for a, b in GATCONV_NAMES.items()}
    torch.nn.init.normal_(layer.bias)
    for parameter, twin in twins.items():
        twin.detach().copy_(parameter.detach())
    x.requires_grad_()
    direction = torch.randn(graph.num_nodes, heads * dim, generator=seeded(1), dtype=x.dtype)

    out = layer(graph, x)
    expected = stock(dgl.graph((senders, receivers)), x.double()).flatten(1).to(x.dtype)
    pairs = zip(
        (out, *torch.autograd.grad(out, [x, *twins], direction)),
        (expected, *torch.autograd.grad(expected, [x, *twins.values()], direction)),
        strict=True,
    )
    for found, wanted in pairs:
        tolerance = 1e-4 * max(wanted.abs().max().item(), 1)
        torch.testing.assert_close(found, wanted.view_as(found).to(found), atol=tolerance, rtol=0)


@pytest.mark.parametrize("route", ROUTES.values(), ids=ROUTES)
@pytest.mark.parametrize("matrix", MATRICES.values(), ids=MATRICES)
def test_output_and_gradients_match_gatconv(dgl, route, matrix):
    edges, x = matrix.nonzero(as_tuple=True), torch.randn(len(matrix), 96)
    assert_matches_gatconv(dgl, route(matrix), *edges, x, heads=3, dim=16)


@pytest.mark.parametrize("route", ROUTES.values(), ids=ROUTES)
@pytest.mark.parametrize("scale", [20, 500])
def test_huge_scores_match_gatconv(dgl, route, scale):
    matrix = MATRICES["mixed"]
    edges, x = matrix.nonzero(as_tuple=True), scale * torch.randn(len(matrix), 8).double()
    assert_matches_gatconv(dgl, route(matrix), *edges, x, heads=2, dim=8)


@pytest.mark.parametrize("name", ["acm", "dblp", "aminer", "freebase"])
def test_real_meta_path_graphs_take_their_route_and_match_gatconv(dgl, real_data, name):
    dataset = load_dataset(real_data / name)
    plan = plan_views(dataset.graph, dataset.node_type, (), ViewSettings())
    for view in build_views(dataset.graph, plan).values():
        graph = neighbourhoods(torch.from_numpy(view.indptr), torch.from_numpy(view.indices))
        assert isinstance(graph, BlockDiagonal) == (view.nnz > 1_000_000)
        edges = map(torch.from_numpy, view.nonzero())
        assert_matches_gatconv(dgl, graph, *edges, torch.randn(graph.num_nodes, 8), heads=1, dim=4)


def test_parameters_start_with_the_spread_of_gatconv(dgl):
    layer, stock = GraphAttention(128, 1024, 4), dgl.nn.GATConv(128, 256, 4)
    for name, stock_name in GATCONV_NAMES.items():
        spread = stock.get_parameter(stock_name).std().item()
        assert layer.get_parameter(name).std().item() == pytest.approx(spread, rel=0.15)


@pytest.mark.parametrize("heads", [0, 3])
def test_heads_must_divide_the_width(heads):
    with pytest.raises(ValueError, match=f"8 cannot be split among {heads} heads"):
        GraphAttention(4, 8, heads)
