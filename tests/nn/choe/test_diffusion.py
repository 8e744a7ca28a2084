"""Diffusion, its experts and their classifier, against dense matrices and loops."""

import pytest
import torch
from torch.nn import functional as F

from hetero_experts.nn.choe import routing
from hetero_experts.nn.choe.diffusion import (
    AnchoredWalk,
    Denoiser,
    DiffusionExperts,
    join_banks,
    split_banks,
)
from hetero_experts.nn.choe.prototypes import HELD_OUT_SCALE, SCALE, PrototypeFusion
from hetero_experts.nn.choe.walk import Factor, diffuse

NODES, WIDTHS = 14, [3, 5]


@pytest.fixture(autouse=True)
def seed():
    torch.manual_seed(0)


def banks(nodes=NODES):
    return join_banks(torch.randn(nodes, sum(WIDTHS)).split(WIDTHS, 1))


def walk_and_matrix(anchors):
    """Two steps, through six other nodes, that leave a node in place a tenth of the time."""
    steps = [F.normalize(torch.rand(shape), p=1) for shape in ((NODES, 6), (6, NODES))]
    steps[0] *= 0.9
    factors = [
        Factor(torch.arange(0, m.numel() + 1, m.shape[1]), m.nonzero()[:, 1], m.flatten())
        for m in steps
    ]
    stays, degrees = torch.full((NODES, 1), 0.1), torch.randint(1, 9, (NODES, 1)).float()
    walk = AnchoredWalk(factors, stays, degrees, split_banks(anchors, WIDTHS))
    return walk, steps[0] @ steps[1] + 0.1 * torch.eye(NODES)


def test_diffusion_is_personalised_pagerank_over_all_walks():
    x = banks()
    (one, first), (other, second) = walk_and_matrix(x), walk_and_matrix(x)
    one.degrees[0] = other.degrees[0] = 0
    joint = (one.degrees * first + other.degrees * second) / (one.degrees + other.degrees)
    joint[0] = torch.eye(NODES)[0]
    restarts = [1.0, 0.3, 0.0]
    for restart, actual in zip(restarts, diffuse([one, other], x, restarts, 4), strict=True):
        expected = x
        for _ in range(4):
            expected = restart * x + (1 - restart) * joint @ expected
        torch.testing.assert_close(actual, expected)


def test_an_expert_gates_a_node_its_walks_and_its_attention():
    x, anchors = banks(), banks(5)
    (view, matrix), experts = (
        walk_and_matrix(anchors),
        DiffusionExperts(2, hidden_dim=4, heads=2, layers=1),
    )
    actual = experts.outputs(0, view, x)
    for expert, gate in enumerate(experts.gates):
        for node in range(NODES):
            rows = []
            for z, keys in zip(split_banks(x, WIDTHS), view.anchors, strict=True):
                walked = [(matrix.matrix_power(hops) @ z)[node] for hops in (1, 2, 4)]
                alike = [(sharpness * keys @ z[node]).softmax(0) @ keys for sharpness in (4, 8)]
                others = walked + [each / each.norm() for each in alike]
                evidence = [each @ z[node] for each in others] + [each.norm() for each in walked]
                evidence.append(view.degrees[node, 0].log1p() / 2)
                row = gate(torch.stack(evidence) - 0.7).softmax(0) @ torch.stack([z[node], *others])
                rows.append(row / row.norm() / 2**0.5)
            torch.testing.assert_close(actual[expert, node], torch.cat(rows))
        some = torch.tensor([5, 2])
        torch.testing.assert_close(experts.encode(expert, view, x, some), actual[expert, some])


def test_experts_do_not_depend_on_the_basis():
    x, experts = banks(), DiffusionExperts(1, hidden_dim=4, heads=2, layers=2)
    turn = torch.block_diag(*(torch.linalg.qr(torch.randn(n, n))[0] for n in WIDTHS))
    outputs = []
    for features in (x, x @ turn):
        torch.manual_seed(1)
        view, _ = walk_and_matrix(features[:5])
        outputs.append(experts.encode(0, view, features, torch.arange(NODES)))
    torch.testing.assert_close(outputs[0] @ turn, outputs[1])


def test_denoising_scores_each_expert_against_the_clean_banks():
    x, experts = (
        torch.stack([banks(), banks()]),
        DiffusionExperts(2, hidden_dim=4, heads=1, layers=1),
    )
    views = [walk_and_matrix(each)[0] for each in x]
    denoiser = Denoiser(experts, feature_mask=0.36, feature_exponent=3)
    actual = denoiser(views, x, torch.Generator().manual_seed(5)).total
    noise = torch.randn(x.shape[1:], generator=torch.Generator().manual_seed(5))
    noisy = 0.8 * x + 0.6 * join_banks(noise.split(WIDTHS, 1))
    restored = [experts.outputs(0, view, noisy[i])[i] for i, view in enumerate(views)]
    cosines = F.cosine_similarity(torch.stack(restored), x, dim=2)
    torch.testing.assert_close(actual, (1 - cosines).pow(3).mean())


def test_a_walk_scores_and_averages_by_its_chances():
    x = banks()
    view, matrix = walk_and_matrix(x)
    similarity = x @ x.T
    linked, rest = ((w * similarity).sum() / w.sum() for w in (matrix, 1 - matrix))
    torch.testing.assert_close(routing.expert_score(view, x, 0.5), (2 * (linked - rest)).sigmoid())
    torch.testing.assert_close(
        routing.Averaging(1, 0.25).outputs(0, view, x)[0], (x + 3 * matrix @ x) / 4
    )


@pytest.mark.parametrize("codes", [[0, 0, 1, 1, 2, 2], [0, 1, 1, 1, 1, 2]])
def test_prototypes_are_weighed_on_held_out_shots_and_refined_on_all_nodes(codes):
    views, rows, codes = torch.stack([banks(), banks()], 1), torch.arange(2, 8), torch.tensor(codes)
    fusion = PrototypeFusion(WIDTHS, num_views=2, num_trials=1, num_classes=3)
    options = {"prompt_sharpness": 0.1, "refinements": 1, "unlabelled_shots": 3.0}
    priors = torch.tensor([0.0, -2.0])
    losses = fusion.fit(views, rows[None], codes[None], slice(1), priors=priors, **options)

    def closeness(z, prototypes):
        return (
            z.square().sum(-1, keepdim=True) - (z[..., None, :] - prototypes).square().sum(-1)
        ) / 2

    def means(z, kept):
        members = [z[rows[kept & (codes == code)]] for code in range(3)]
        return torch.stack([each.sum(0) / max(len(each), 1) for each in members])

    zs = [z for view in views.unbind(1) for z in split_banks(view, WIDTHS)]
    likelihoods = [
        sum(
            (HELD_OUT_SCALE * closeness(z[row], means(z, rows != row))).log_softmax(0)[code]
            for row, code in zip(rows, codes, strict=True)
        )
        for z in zs
    ]
    weights = (0.1 * (priors.repeat(2) + torch.stack(likelihoods) / 2**0.5)).softmax(0)

    def logits(prototypes):
        return SCALE * sum(
            w * closeness(z, p) for w, z, p in zip(weights, zs, prototypes, strict=True)
        )

    first = [means(z, rows >= 0) for z in zs]
    shares, counts = F.normalize(logits(first).softmax(1), p=1, dim=0), codes.bincount()[:, None]
    refined = [
        (counts * p + 3 * shares.T @ z) / (counts + 3) for p, z in zip(first, zs, strict=True)
    ]

    torch.testing.assert_close(fusion.view_weights()[0], weights.view(2, 2).sum(1))
    torch.testing.assert_close(fusion.logits(views, slice(1))[0], logits(refined))
    torch.testing.assert_close(fusion.terms(views, slice(1))[0].sum(1), logits(refined))
    torch.testing.assert_close(losses[0, 1], F.cross_entropy(logits(refined)[rows], codes))
