"""CHoE's equations, each against a version written with dense matrices and loops."""

import pytest
import torch
from torch.nn import functional as F

from hetero_experts.nn.attention import neighbourhoods
from hetero_experts.nn.choe import routing
from hetero_experts.nn.choe.autoencoder import MaskedAutoencoder, SemanticAttention
from hetero_experts.nn.choe.experts import Experts
from hetero_experts.nn.choe.prompts import PromptFusion

NODES = 14
SIZES = {"feature_dim": 5, "hidden_dim": 8, "heads": 2, "layers": 2}


@pytest.fixture(autouse=True)
def _seed():
    torch.manual_seed(0)


def random_links(density):
    return (torch.rand(NODES, NODES) < density) | torch.eye(NODES, dtype=torch.bool)


def view_of(links):
    return neighbourhoods(F.pad(links.sum(1).cumsum(0), (1, 0)), links.nonzero()[:, 1])


def autoencoder(feature_mask=0.5):
    losses = {"feature_exponent": 2, "edge_exponent": 3, "edge_weight": 0.7, "weight_floor": 0}
    return MaskedAutoencoder(2, feature_mask=feature_mask, edge_mask=0.5, **SIZES, **losses)


def cosine(a, b):
    return a @ b / (a.norm() * b.norm())


def test_the_pretraining_loss_is_equations_3_to_10():
    model, x = autoencoder().double(), torch.randn(NODES, 5, dtype=torch.float64)
    torch.nn.init.normal_(model.mask_embedding)
    links = [random_links(0.3), random_links(0.6)]
    kept = [each & random_links(0.5) for each in links]
    hidden = [torch.rand(NODES) < 0.5 for _ in links]

    def autoencode(i, adjacency, h):
        for layer in range(2):
            h = F.elu(model.encoder.attention[2 * layer + i](view_of(adjacency), h))
        return model.decoders[i](view_of(adjacency), h)

    def weighted(attention, outputs, losses):
        w, b, q = attention.project.weight, attention.project.bias, attention.query.weight[0]
        scores = [sum(q @ torch.tanh(w @ row + b) for row in output) / NODES for output in outputs]
        return torch.stack(scores).softmax(0) @ torch.stack(losses)

    restored, feature_losses, embedded, edge_losses = [], [], [], []
    for i in range(2):
        masked = torch.stack([model.mask_embedding if hidden[i][v] else x[v] for v in range(NODES)])
        restored.append(autoencode(i, links[i], masked))
        errors = [(1 - cosine(x[v], restored[i][v])) ** 2 for v in range(NODES) if hidden[i][v]]
        feature_losses.append(sum(errors) / len(errors))
        embedded.append(autoencode(i, kept[i], x))
        guess = torch.sigmoid(embedded[i] @ embedded[i].T)
        errors = [(1 - cosine(links[i][v].double(), guess[v])) ** 3 for v in range(NODES)]
        edge_losses.append(sum(errors) / NODES)
    expected = weighted(model.feature_attention, restored, feature_losses)
    expected = expected + 0.7 * weighted(model.edge_attention, embedded, edge_losses)

    actual = model.loss([*map(view_of, links)], x, hidden, [*map(view_of, kept)]).total
    torch.testing.assert_close(actual, expected)
    parameters = list(model.parameters())
    torch.testing.assert_close(
        torch.autograd.grad(actual, parameters), torch.autograd.grad(expected, parameters)
    )


def test_with_no_node_hidden_the_feature_loss_is_zero():
    views = [view_of(random_links(0.3))] * 2
    loss = autoencoder(feature_mask=0)(views, torch.randn(NODES, 5), torch.default_generator)
    assert loss.features.loss == 0
    assert 0 < loss.total < 1


def test_the_floor_keeps_every_expert_in_training():
    attention = SemanticAttention(4, floor=0.5)
    torch.nn.init.eye_(attention.project.weight)
    torch.nn.init.constant_(attention.query.weight, 100)
    weights = attention([torch.ones(3, 4), -torch.ones(3, 4)])
    torch.testing.assert_close(weights, torch.tensor([0.75, 0.25]))


def naive_score(links, hidden, temperature):
    similarity = hidden @ hidden.T
    positive = (similarity[links].mean() / temperature).exp()
    return positive / (positive + (similarity[~links].mean() / temperature).exp())


def test_the_expert_score_is_equations_13_and_14_over_all_pairs():
    links, hidden = random_links(0.3), torch.randn(NODES, 4) + 0.5
    torch.testing.assert_close(
        routing.expert_score(view_of(links), hidden, 2.0), naive_score(links, hidden, 2.0)
    )
    assert routing.expert_score(view_of(random_links(1.1)), hidden, 2.0) == 0.5


@pytest.mark.parametrize(("balance", "sharpness"), [(0.0, 1.0), (1.0, 1.0), (1.0, 3.0)])
@torch.no_grad()
def test_routing_once_ends_where_routing_every_epoch_does(balance, sharpness):
    """Equations 11 and 15 to 18, with three source and two target meta-paths."""
    experts, x = Experts(3, **SIZES), 2 * torch.randn(NODES, 5)
    for parameter in experts.attention[0].parameters():
        parameter *= 3  # so that one expert stands out
    links = [random_links(0.1), random_links(0.2)]
    views = [*map(view_of, links)]

    counter = torch.zeros(3)
    for _ in range(60):
        decay = torch.exp(-balance * counter / (counter.mean() + 1e-8))
        weights, routed = torch.zeros(2, 2, 3), []
        for j, view in enumerate(views):
            h = x
            for layer in range(2):
                outputs = [experts(layer, i, view, h) for i in range(3)]
                scores = torch.stack([naive_score(links[j], each, 5.0) for each in outputs])
                powers = (sharpness * scores * decay).exp()
                weights[j, layer] = powers / powers.sum()
                h = sum(
                    alpha * each for alpha, each in zip(weights[j, layer], outputs, strict=True)
                )
            routed.append(h)
        counter += weights.sum((0, 1))

    both = x.expand(2, -1, -1)
    settings = {"temperature": 5.0, "balance": balance, "sharpness": sharpness}
    actual, outputs = routing.fit_routing(experts, views, both, **settings, epochs=59)
    torch.testing.assert_close(outputs, routing.route(experts, views, both, actual))
    assert (weights - 1 / 3).abs().max() > 0.01
    torch.testing.assert_close(actual, weights, atol=1e-4, rtol=0)
    torch.testing.assert_close(routing.route(experts, views, both, weights), torch.stack(routed, 1))


def test_fusion_is_equations_19_to_21_in_every_trial():
    views = torch.randn(NODES, 3, 4)
    fusion = PromptFusion(views.mean(0), num_trials=2, num_classes=5)
    for parameter in fusion.parameters():
        torch.nn.init.normal_(parameter)
    for trial in range(2):
        scores = torch.stack([views[:, j].mean(0) @ fusion.prompts[trial, j] for j in range(3)])
        fused = sum(beta * views[:, j] for j, beta in enumerate(scores.softmax(0)))
        expected = fused @ fusion.weight[trial] + fusion.bias[trial]
        torch.testing.assert_close(fusion(views.expand(2, -1, -1, -1))[trial], expected)
        torch.testing.assert_close(fusion.logits(views, slice(None))[trial], expected)
