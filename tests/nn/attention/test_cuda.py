import pytest
import torch

from hetero_experts.nn.attention import GraphAttention
from tests.nn.attention.oracles import MATRICES, ROUTES, seeded

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")


def results(route, matrix, dtype, scale, device):
    """Every method's result and every gradient, on a graph and on a thinned copy."""
    torch.manual_seed(0)
    layer = GraphAttention(12, 16, 2).to(device, dtype)
    x = torch.randn(len(matrix), 12).to(device, dtype).requires_grad_()
    full = route(matrix.to(device))
    for graph in (full, full.drop_edges(0.3, seeded())):
        out, cosines = layer(graph, scale * x) / scale, graph.reconstruction_cosines(x / 3)
        yield from (out, cosines, graph.aggregate(x))
        yield from torch.autograd.grad(out.sin().sum(), [x, *layer.parameters()])
        yield from torch.autograd.grad(cosines.sum(), x)


@pytest.mark.parametrize("route", ROUTES.values(), ids=ROUTES)
@pytest.mark.parametrize("matrix", MATRICES.values(), ids=MATRICES)
@pytest.mark.parametrize(
    ("dtype", "scale", "tolerance"),
    [(torch.float32, 1, 1e-3), (torch.float64, 1, 1e-9), (torch.float64, 500, 1e-7)],
    ids=["float32", "float64", "extreme"],
)
def test_a_gpu_agrees_with_the_cpu(route, matrix, dtype, scale, tolerance):
    on_gpu, on_cpu = (list(results(route, matrix, dtype, scale, each)) for each in ("cuda", "cpu"))
    assert all(result.is_cuda for result in on_gpu)
    torch.testing.assert_close(on_gpu, on_cpu, atol=tolerance, rtol=tolerance, check_device=False)
