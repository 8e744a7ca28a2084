"""The relational encoders against their formulas, written node by node."""

import pytest
import torch
from torch.nn import functional as F

from hetero_experts.nn.relational import RGAT, RGCN, RGSN, Edges, Hop
from hetero_experts.nn.relational.encoder import mapped

COUNTS, WIDTHS = [6, 5, 3], [3, 20, 1]
RELATIONS = [(0, 1), (1, 0), (0, 0), (0, 2), (1, 2)]
DENSITIES = [0.5, 0.5, 0.4, 0.5, 0]

every_kind = pytest.mark.parametrize("kind", [RGCN, RGAT, RGSN])


def unit(x):
    return x / x.norm() if x.any() else x


def rgcn_message(update, place, own, senders, weights):
    return sum(w * update.weights[place] @ h for h, w in zip(senders, weights, strict=True))


def rgat_message(update, place, own, senders, weights):
    heads = []
    for w, a, b in zip(
        update.weights[place], update.sender[place], update.receiver[place], strict=True
    ):
        z = senders @ w.T
        shares = weights * F.leaky_relu(z @ a[0] + w @ own @ b[0], 0.2).exp()
        heads.append(shares / shares.sum() @ z)
    return sum(heads) / len(heads) if len(heads[0]) == len(own) else torch.cat(heads)


def rgsn_message(update, place, own, senders, weights):
    context = unit(senders.sum(0)).sum()
    scores = torch.stack([update.sender[place, 0] @ unit(h) + context for h in senders])
    shares = weights * scores.exp()
    return unit(shares / shares.sum() @ senders @ update.weights[place].T)


MESSAGES = {RGCN: rgcn_message, RGAT: rgat_message, RGSN: rgsn_message}


def naive_update(encoder, update, node_type, h, matrices):
    arriving = [number for number, pair in enumerate(RELATIONS) if pair[0] == node_type]
    messages = h[node_type].new_zeros(len(arriving), *h[node_type].shape)
    for place, number in enumerate(arriving):
        for v, row in enumerate(matrices[number]):
            if row.any():
                messages[place, v] = MESSAGES[type(encoder)](
                    update, place, h[node_type][v], h[RELATIONS[number][1]][row > 0], row[row > 0]
                )
    own = h[node_type] @ update.own_weight.T + update.bias
    if not isinstance(encoder, RGSN):
        return own + messages.sum(0)
    if not arriving:
        return update.norm(own)
    beta = update.running_beta.clone()
    if encoder.training:
        means = messages.mean(1)
        beta = torch.stack([unit(mean) @ unit(means.mean(0)) for mean in means]).softmax(0)
    mixed = torch.einsum("r,rvd->vd", beta, messages)
    rows = [s + update.kappa * s.norm() * unit(m) for s, m in zip(own, mixed, strict=True)]
    return update.norm(torch.stack(rows))


def naive(encoder, features, matrices):
    h, outputs = {}, []
    for node_type, x in features.items():
        layer = encoder.inputs[str(node_type)]
        h[node_type] = x @ layer.weight.T
        if isinstance(encoder, RGSN):
            h[node_type] = layer.norm(h[node_type] + layer.bias)
    for layer in encoder.layers:
        h = {int(t): naive_update(encoder, each, int(t), h, matrices) for t, each in layer.items()}
        outputs.append(h[0])
        h = {node_type: each.relu() for node_type, each in h.items()}
    return torch.stack(outputs, dim=1)


def problem(kind, dim=8, dropout=0):
    """An encoder, and a weighted graph in which node 0 of each type receives nothing."""
    torch.manual_seed(0)
    encoder = kind(WIDTHS, RELATIONS, 0, dim, layers=2, dropout=dropout).double()
    for parameter in encoder.parameters():
        parameter.data += 0.1 * torch.randn_like(parameter)
    features = {t: torch.randn(COUNTS[t], WIDTHS[t]).double() for t in range(3)}
    matrices, edges = [], {}
    for number, (receiver, sender) in enumerate(RELATIONS):
        weights = torch.rand(COUNTS[receiver], COUNTS[sender]).double()
        weights[weights >= DENSITIES[number]] = weights[0] = 0
        matrices.append(matrix := F.normalize(weights, p=1))
        starts = F.pad(matrix.count_nonzero(dim=1).cumsum(0), (1, 0))
        edges[number] = Edges(starts.int(), matrix.nonzero()[:, 1].int(), matrix[matrix > 0])
    hops = [Hop({0: COUNTS[0]}, edges), Hop(dict(enumerate(COUNTS)), edges)]
    return encoder, features, matrices, hops


@every_kind
@pytest.mark.parametrize("training", [True, False])
def test_values_and_gradients_follow_the_formulas(kind, training):
    encoder, features, matrices, hops = problem(kind)
    encoder(features, hops)
    encoder.train(training)
    direction, parameters = torch.randn(COUNTS[0], 2, 8).double(), list(encoder.parameters())
    results = [
        [output, *torch.autograd.grad(output, parameters, direction, materialize_grads=True)]
        for output in (encoder(features, hops), naive(encoder, features, matrices))
    ]
    torch.testing.assert_close(*results)


@pytest.mark.parametrize(("dim", "heads"), [(12, 4), (6, 2), (5, 1)])
def test_the_heads_divide_the_width(dim, heads):
    encoder, features, matrices, hops = problem(RGAT, dim)
    assert encoder.layers[0]["0"].weights.shape[1:3] == (heads, dim // heads)
    torch.testing.assert_close(encoder(features, hops), naive(encoder, features, matrices))


def test_huge_scores_do_not_overflow():
    edges = Edges(
        torch.tensor([0, 2, 2, 4]), torch.tensor([0, 1, 0, 1]), torch.tensor([0.25, 0.75] * 2)
    )
    means = edges.attend(torch.tensor([[500.0, 500, -500, -900]]), torch.eye(2))
    torch.testing.assert_close(
        means[0], torch.tensor([[0.25, 0.75], [0, 0], [1, 0]]), atol=1e-4, rtol=0
    )


def test_the_running_beta_approaches_the_batch_and_is_stored():
    encoder, features, _, hops = problem(RGSN)
    with torch.no_grad():
        before = encoder.eval()(features, hops)
        for _ in range(100):
            expected = encoder.train()(features, hops)
    restored = problem(RGSN)[0].eval()
    restored.load_state_dict(encoder.state_dict())
    assert not torch.allclose(before, expected, atol=1e-3)
    torch.testing.assert_close(restored(features, hops), expected, atol=1e-4, rtol=0)


@every_kind
def test_dropout_comes_between_the_layers(kind):
    encoder, features, _, hops = problem(kind, dropout=0.5)
    first, second = encoder(features, hops), encoder(features, hops)
    assert torch.equal(first[:, 0], second[:, 0])
    assert not torch.equal(first[:, 1], second[:, 1])


@every_kind
def test_what_cannot_reach_the_target_has_no_parameters(kind):
    def size(widths, relations):
        encoder = kind(widths, relations, 0, 4, layers=2, dropout=0)
        return sum(each.numel() for each in encoder.parameters())

    chain = [(0, 1), (1, 2)]
    assert (
        size([2] * 5, [*chain, (2, 3), (4, 0)]) == size([2] * 3, chain) > size([2] * 3, chain[:1])
    )


@pytest.mark.parametrize("rows", [255, 256, 300])
def test_padding_leaves_a_large_product_as_it_is(rows):
    torch.manual_seed(0)
    factors = [torch.randn(size, 128).double().requires_grad_() for size in (rows, 130)]
    results = [
        [output, *torch.autograd.grad(output.sin().sum(), factors)]
        for output in (mapped(*factors), F.linear(*factors))
    ]
    torch.testing.assert_close(*results)
