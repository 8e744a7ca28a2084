"""The networks give on a GPU what they give on the CPU. This file needs only torch and pytest."""

import copy

import pytest
import torch
from torch.nn import functional as F

from hetero_experts.nn import HopeHead, SeHGNN
from hetero_experts.nn.attention import neighbourhoods
from hetero_experts.nn.choe import routing
from hetero_experts.nn.choe.autoencoder import MaskedAutoencoder
from hetero_experts.nn.choe.diffusion import (
    AnchoredWalk,
    Denoiser,
    DiffusionExperts,
    join_banks,
    split_banks,
)
from hetero_experts.nn.choe.walk import Factor
from hetero_experts.nn.relational import RGAT, RGCN, RGSN, Edges, Hop

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")


def assert_devices_agree(model, run):
    results = []
    for device in ("cpu", "cuda"):
        moved = copy.deepcopy(model).double().to(device)
        loss, *outputs = run(moved, device)
        results.append([loss, *outputs, *torch.autograd.grad(loss, list(moved.parameters()))])
    torch.testing.assert_close(*results, check_device=False)


def test_sehgnn_with_the_hope_head():
    torch.manual_seed(0)
    channels = [torch.randn(200, width, dtype=torch.float64) for width in (7, 9, 3)]
    backbone = SeHGNN([7, 9, 3], 16, dropout=0, input_dropout=0)
    model = torch.nn.Sequential(backbone, HopeHead(3, 16, 4, threshold=0.2, dropout=0))

    def run(model, device):
        inputs = [channel.to(device) for channel in channels]
        return model(inputs).square().mean() + model[1].penalty(), model.eval()(inputs)

    assert_devices_agree(model, run)


def test_pretraining_and_routing():
    torch.manual_seed(0)
    x = torch.randn(400, 8, dtype=torch.float64)
    links = [(torch.rand(400, 400) < p) | torch.eye(400, dtype=torch.bool) for p in (0.01, 0.5)]
    sizes = {"feature_dim": 8, "hidden_dim": 16, "heads": 2, "layers": 2}
    losses = {"feature_exponent": 2, "edge_exponent": 2, "edge_weight": 1, "weight_floor": 0}
    model = MaskedAutoencoder(2, feature_mask=0.5, edge_mask=0, **sizes, **losses)

    def run(model, device):
        views = [
            neighbourhoods(F.pad(each.sum(1).cumsum(0), (1, 0)), each.nonzero()[:, 1])
            for each in (each.to(device) for each in links)
        ]
        loss = model(views, x.to(device), torch.Generator().manual_seed(0)).total
        weights, _ = routing.fit_routing(
            model.encoder, views, [x.to(device)] * len(views), temperature=1, balance=1, epochs=20
        )
        return (
            loss,
            weights,
            routing.route(model.encoder, views, [x.to(device)] * len(views), weights),
        )

    assert_devices_agree(model, run)


def test_diffusion_experts():
    torch.manual_seed(0)
    model = Denoiser(
        DiffusionExperts(1, hidden_dim=8, heads=2, layers=2), feature_mask=0.5, feature_exponent=2
    )
    x = join_banks(torch.randn(50, 9, dtype=torch.float64).split([3, 6], 1))
    factor = torch.arange(0, 101, 2), torch.randint(50, (100,)), x.new_full((100,), 0.5)

    def run(model, device):
        rows, ones = x.to(device), x.new_ones(50, 1).to(device)
        factors = [Factor(*(each.to(device) for each in factor))]
        views = [AnchoredWalk(factors, 0 * ones, ones, split_banks(rows[:10], [3, 6]))]
        loss = model(views, rows[None], torch.Generator().manual_seed(0), 20).total
        return loss, *routing.fit_routing(
            model.encoder, views, rows[None], temperature=1, balance=1, epochs=20
        )

    assert_devices_agree(model, run)


@pytest.mark.parametrize("kind", [RGCN, RGAT, RGSN])
def test_relational_encoders(kind):
    torch.manual_seed(0)
    counts, widths, relations = [60, 40], [7, 20], [(0, 1), (1, 0), (0, 0), (1, 1)]
    x = [torch.randn(shape, dtype=torch.float64) for shape in zip(counts, widths, strict=True)]
    links = [
        torch.rand(counts[receiver], counts[sender], dtype=torch.float64).lt(density)
        for (receiver, sender), density in zip(relations, (0.05, 0.3, 0.1, 0), strict=True)
    ]
    means = [F.normalize(each * torch.rand(each.shape).double(), p=1) for each in links]

    def edges(matrix):
        row_starts = F.pad(matrix.count_nonzero(dim=1).cumsum(0), (1, 0))
        return Edges(row_starts.int(), matrix.nonzero()[:, 1].int(), matrix[matrix > 0])

    def run(model, device):
        every = {number: edges(matrix.to(device)) for number, matrix in enumerate(means)}
        hops = [Hop({0: counts[0]}, every), Hop(dict(enumerate(counts)), every)]
        features = {number: each.to(device) for number, each in enumerate(x)}
        return model(features, hops).sin().mean(), model.eval()(features, hops, chunk=500)

    assert_devices_agree(kind(widths, relations, 0, 16, layers=2, dropout=0), run)
