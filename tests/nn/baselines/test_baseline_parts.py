"""Each loss and layer of the baselines against its definition, written with loops."""

import math

import pytest
import torch
from torch.nn import functional as F
from torch.testing import assert_close

from hetero_experts.nn.attention import GraphAttention, neighbourhoods
from hetero_experts.nn.baselines import losses
from hetero_experts.nn.baselines.layers import (
    Fusion,
    Linear,
    Matched,
    NeighbourAttention,
    standardised,
)
from hetero_experts.nn.baselines.operators import Dense, Sparse
from hetero_experts.nn.baselines.prompts import (
    LowRankAttention,
    TokenPrompt,
    low_rank_branches,
    prototypes,
)
from hetero_experts.nn.baselines.similarity import far_sums, self_expression
from hetero_experts.nn.choe.losses import scaled_cosine_error

NODES = range(7)


@pytest.fixture(autouse=True)
def seed():
    torch.manual_seed(0)


def vectors(count=2, rows=7, dim=4):
    return [torch.randn(rows, dim, requires_grad=True) for _ in range(count)]


def edges(size=7):
    return (torch.rand(size, size) < 0.4).fill_diagonal_(True).float()


def cos(a, b):
    return a @ b / (a.norm() * b.norm())


def agree(actual, expected, *inputs):
    """The values are the same, and so are the gradients."""
    assert_close(actual, expected, atol=1e-4, rtol=1e-4)
    lots = torch.randn_like(expected)
    gradients = (
        torch.autograd.grad(y, inputs, lots, retain_graph=True) for y in (actual, expected)
    )
    assert_close(*gradients, atol=1e-4, rtol=1e-3)


def as_sparse(matrix):
    receivers, senders = matrix.nonzero().T.contiguous()
    return Sparse(receivers, senders, matrix[receivers, senders], tuple(matrix.shape))


@pytest.mark.parametrize("store", [Dense, as_sparse])
def test_an_operator_multiplies_normalises_and_drops_edges(store):
    matrix, (x,) = edges(60) * (1 + torch.rand(60, 60)), vectors(1, 60)
    agree(store(matrix[:9])(x), matrix[:9] @ x, x)
    scale = matrix.sum(1).rsqrt().diag()
    agree(store(matrix).convolution()(x), scale @ matrix @ scale @ x, x)
    kept = store(matrix).drop_edges(0.7)(torch.eye(60))
    assert_close(kept, matrix * (kept > 0))
    assert_close(kept.diag(), matrix.diag())
    assert (kept.count_nonzero() - 60) / (matrix.count_nonzero() - 60) == pytest.approx(
        0.3, abs=0.05
    )


def test_sums_of_exponentials_in_strips():
    u, v = (0.3 * x for x in vectors(rows=300))
    whole = (u @ v[:200].T).exp()
    agree(torch.cat(losses.exp_sums(u, v[:200])), torch.cat([whole.sum(1), whole.sum(0)]), u, v)


def test_dgis_loss():
    (real, fake), form, bias = vectors(), torch.randn(4, 4), torch.randn(1)
    summary = real.mean(0).sigmoid()
    terms = [-(h @ form @ summary + bias).sigmoid().log() for h in real]
    terms += [-(1 - (h @ form @ summary + bias).sigmoid()).log() for h in fake]
    agree(losses.infomax(real, fake, form, bias), torch.cat(terms).mean(), real, fake)


@pytest.mark.parametrize("kin", [None, torch.tensor([[0, 0.2], [0.2, 0]])])
def test_graces_loss_with_and_without_further_positives(kin):
    def one_way(u, v, i):
        between, within = ([(cos(u[i], x[k]) / 0.4).exp() for k in NODES] for x in (v, u))
        positive = between[i] + (0.2 * between[1 - i] if kin is not None and i < 2 else 0)
        return -(positive / (sum(between) + sum(within) - within[i])).log()

    u, v = vectors()
    expected = sum(one_way(u, v, i) + one_way(v, u, i) for i in NODES) / 14
    agree(losses.node_contrast(u, v, 0.4, kin), expected, u, v)


def test_hecos_loss():
    positives = torch.tensor([[i, i - 3 if i > 2 else -1] for i in NODES])

    def one_way(u, v, i):
        scores = [(cos(u[i], v[j]) / 0.8).exp() for j in NODES]
        return -(sum(scores[j] for j in positives[i] if j >= 0) / sum(scores)).log()

    u, v = vectors()
    expected = sum(one_way(u, v, i) + one_way(v, u, i) for i in NODES) / 14
    agree(losses.co_contrast(u, v, positives, 0.8), expected, u, v)


def test_graphprompts_loss():
    s, a, b = vectors(3)
    terms = [-torch.stack([cos(s[i], a[i]), cos(s[i], b[i])]).log_softmax(0)[0] for i in NODES]
    agree(losses.link_preference(s, a, b), sum(terms) / 7, s, a, b)


def test_hgmaes_edge_loss():
    (z,), matrix = vectors(1), edges() * torch.rand(7, 7)
    cosines = losses.gram_cosines(z, Dense(matrix), matrix.norm(dim=1))
    expected = sum((1 - cos(z @ z[i], matrix[i])) ** 3 for i in NODES) / 7
    agree(scaled_cosine_error(cosines, 3), expected, z)


def test_heros_losses():
    u, v = vectors()
    agree(losses.agreement(u, v), sum(row[i] / row.norm() for i, row in enumerate(u.T @ v)), u, v)
    agree(losses.redundancy(u), sum((row / row.norm()).exp().sum() for row in u.T @ u).log(), u)


def test_heros_similarity_branch():
    x, (weight,) = torch.randn(7, 4), vectors(1, rows=5)
    far = F.normalize(torch.tensor([[(a - b).square().sum() for b in x] for a in x]))
    far *= far > far.flatten().sort().values[int(0.6 * 49) - 1]
    h = x @ weight.T
    expected = (h @ h.T - 3 / 2 * far) @ (h @ h.T + 5 * torch.eye(7)).inverse() @ h
    agree(self_expression(x, far_sums(x, 0.6), weight, 3, 5), expected, weight)


def test_graphloras_feature_matching():
    (target, source), weights = vectors(), torch.rand(7, 7)
    both = torch.cat([target, source]).detach()
    typical = sum((a - b).square().sum() for a in both for b in both) / (14 * 13)

    def kernel(a, b):
        return sum((-(a - b).square().sum() / (typical * 2**k)).exp() for k in range(-2, 3))

    expected = sum(
        weights[i, j] * kernel(target[i], target[j])
        + kernel(source[i], source[j])
        - 2 * kernel(target[i], source[j])
        for i in NODES
        for j in NODES
    )
    agree(losses.discrepancy(target, source, weights), expected / 49, target)


def test_graphloras_structure_loss():
    p, matrix = torch.randn(7, 3).softmax(1), edges()
    chances = [(matrix[i, j], float((p[i] @ p[j]).sigmoid())) for i in NODES for j in NODES]
    expected = sum(-4 * math.log(c) if edge else -math.log(1 - c) for edge, c in chances) / 49
    assert float(losses.structure(p, matrix, 4)) == pytest.approx(expected, rel=1e-4)


def test_graphloras_narrow_route_equals_two_full_attention_layers_side_by_side():
    (x,), matrix = vectors(1), edges()
    graph = neighbourhoods(F.pad(matrix.sum(1).cumsum(0), (1, 0)), matrix.nonzero()[:, 1])
    frozen = [GraphAttention(4, 6, 1), GraphAttention(6, 5, 1)]
    added = [LowRankAttention(4, 6, 2), LowRankAttention(6, 5, 2)]
    for parameter in [each.bias for each in frozen] + [each.up for each in added]:
        torch.nn.init.normal_(parameter)

    def attention(values, sender, receiver):
        scores = F.leaky_relu((values @ receiver)[:, None] + values @ sender, 0.2)
        return scores.masked_fill(matrix == 0, -math.inf).softmax(1) @ values

    h = x
    for layer, extra in zip(frozen, added, strict=True):
        expected = layer(graph, h), attention(h @ (extra.up @ extra.down).T, *extra.scorers)
        h = sum(expected)
    rows = torch.tensor([5, 2])
    actual = low_rank_branches(frozen, added, graph, x, rows)
    agree(torch.cat(actual, 1), torch.cat(expected, 1)[rows], x, *added[0].parameters())


def test_hetgpts_prompt_and_penalty():
    (x,), prompt = vectors(1), TokenPrompt(4, 3)
    expected = [row + F.leaky_relu(prompt.tokens @ row).softmax(0) @ prompt.tokens for row in x]
    agree(prompt(x), torch.stack(expected), x, prompt.tokens)
    penalty = sum((x[i] @ x[j] - int(i == j)) ** 2 for i in NODES for j in NODES)
    agree(losses.orthogonality(x), penalty, x)


def test_attention_over_neighbours_gives_an_isolated_node_zero():
    (own, others), linked, layer = vectors(), edges().bool(), NeighbourAttention(4)
    linked[0] = False
    expected = [torch.zeros(4)]
    for node, row in zip(own[1:], linked[1:], strict=True):
        scores = torch.cat([layer.scorer @ torch.cat([node, other]) for other in others[row]])
        expected.append(F.elu(F.leaky_relu(scores, 0.2).softmax(0) @ others[row]))
    agree(layer(own, others, linked), torch.stack(expected), own, others)
    agree(layer(own, others.expand(7, 7, 4), linked), torch.stack(expected), own, others)


def test_a_known_name_gets_its_own_module_and_another_gets_the_mean():
    (x,), matched = vectors(1), Matched(["a", "b"], lambda: Linear(4, 3))
    first, second = (member(x) for member in matched.members)
    assert_close(matched("b", x), second)
    assert_close(matched("c", x), (first + second) / 2)


def test_fusion_weighs_all_nodes_as_its_voters_decide():
    views, fusion = vectors(), Fusion(4)
    fused, weights = fusion(views, torch.tensor([1, 2]))
    assert_close(weights, fusion([view[1:3] for view in views])[1])
    assert_close(fused, weights[0] * views[0] + weights[1] * views[1])


def test_standardising_keeps_shapes_and_leaves_equal_rows_at_zero():
    (x,) = vectors(1)
    agree(standardised(3 * x + 1), (x - x.mean(0)) / x.var(0, correction=0).sum().sqrt(), x)
    agree(standardised(x * 0 + 0.1), x * 0, x)


def test_prototypes_are_class_means():
    (x,), codes = vectors(1), torch.tensor([0, 1, 1, 0, 1, 1, 1])
    assert_close(prototypes(x, codes, 2), torch.stack([x[codes == c].mean(0) for c in (0, 1)]))
