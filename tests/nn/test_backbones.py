import pytest
import torch
from torch.nn import functional as F

from hetero_experts.nn import HGAMLP, SeHGNN
from hetero_experts.nn.backbones import NARS, ChannelBackbone
from hetero_experts.nn.dropout import Dropout


def test_sehgnn_matches_a_node_by_node_version():
    torch.manual_seed(0)
    model = SeHGNN([3, 5, 2], 8, dropout=0.5, input_dropout=0.5).double().eval()
    for parameter in model.parameters():
        torch.nn.init.normal_(parameter, std=0.5)
    channels = [torch.randn(4, width, dtype=torch.float64) for width in (3, 5, 2)]

    for node, actual in enumerate(model(channels)):
        h = torch.stack([e.weight @ c[node] for e, c in zip(model.embed, channels, strict=True)])
        for linear, norm, prelu in (model.project[1:4], model.project[5:8]):
            h = torch.stack([h[m] @ linear.weight[m] + linear.bias[m, 0] for m in range(3)])
            h = (h - h.mean()) / (h.var(correction=0) + norm.eps).sqrt() * norm.weight + norm.bias
            h = F.prelu(h, prelu.weight)
        q, k, v = model.fuse.query_key_value(h).split([2, 2, 8], dim=1)
        expected = [h[m] + model.fuse.gate * (k @ q[m] / 2**0.5).softmax(0) @ v for m in range(3)]
        torch.testing.assert_close(actual, torch.stack(expected))


def test_hgamlp_scales_each_view_by_a_softmax_of_sigmoids():
    torch.manual_seed(0)
    fuse, views = HGAMLP([1] * 3, 8, dropout=0, input_dropout=0).fuse, torch.randn(4, 3, 8)
    for node, actual in zip(views, fuse(views), strict=True):
        scores = torch.stack([torch.sigmoid(fuse.score.weight[0] @ view).exp() for view in node])
        torch.testing.assert_close(actual, 3 * (scores / scores.sum())[:, None] * node)


@pytest.mark.parametrize("rate", [0.1, 0.5, 0.9])
def test_dropout_drops_its_rate_independently_and_keeps_the_mean(rate):
    torch.manual_seed(0)
    dropout, ones = Dropout(rate), torch.ones(50_001, 4)
    output = dropout(ones)
    dropped = (output == 0).float()
    torch.testing.assert_close(dropped.mean(0), torch.full((4,), rate), atol=0.01, rtol=0)
    torch.testing.assert_close(dropped.T.corrcoef(), torch.eye(4), atol=0.02, rtol=0)
    assert output.max().item() == pytest.approx(1 / (1 - rate), rel=1e-3)
    assert torch.equal(dropout.eval()(ones), ones)


def test_nars_mixes_a_subgraphs_hops_feature_by_feature():
    torch.manual_seed(0)
    nars = NARS([4, 6], 8, blocks=[1, 3], dropout=0, input_dropout=0)
    weight = torch.nn.init.normal_(nars.mix[1].weight)
    own, hops = torch.randn(5, 4), torch.randn(3, 5, 2)
    mixed = sum(weight[hop] * hops[hop] for hop in range(3))
    expected = ChannelBackbone.forward(nars, [own, mixed])
    torch.testing.assert_close(nars([own, torch.cat(list(hops), dim=1)]), expected)
