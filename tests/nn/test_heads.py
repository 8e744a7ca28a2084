import math

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.func import functional_call
from torch.utils.flop_counter import FlopCounterMode

from hetero_experts.nn import HopeHead, TopTwoHead


@pytest.fixture(autouse=True)
def _seed():
    torch.manual_seed(0)


def naive_selection(scores, threshold, min_load, max_load):
    """Equation 5 with sets, as printed."""
    batch, num_views = scores.shape
    k = max(1, math.floor(min_load * batch / num_views))
    c = max(k, math.floor(max_load * batch / num_views))
    mask = torch.zeros(batch, num_views, dtype=torch.bool)
    for m, column in enumerate(scores.T.tolist()):
        best_first = sorted(range(batch), key=lambda v, column=column: -column[v])
        candidates = {v for v in range(batch) if column[v] > threshold} | set(best_first[:k])
        mask[[v for v in best_first if v in candidates][:c], m] = True
    return mask


def naive_forward(head, views):
    """Equations 2 to 8, one node and one expert at a time."""
    scores = torch.cosine_similarity(views, head.prototypes, dim=-1)
    mask = naive_selection(scores, head.threshold, head.min_load, head.max_load)
    outputs, experts = [], list(zip(*head.experts.parameters(), strict=True))
    for v, node in enumerate(views):
        dynamic = torch.zeros_like(node[0])
        for m, (gain, shift, weight, bias, slope) in enumerate(experts):
            gate = torch.sigmoid(scores[v, m] / head.log_temperature.exp()) * mask[v, m]
            normed = torch.layer_norm(node[m], gain.shape, gain, shift)
            dynamic = dynamic + gate * torch.prelu(weight @ normed + bias, slope)
        both = torch.cat([head.shared(torch.cat(list(node))), dynamic])
        outputs.append(head.fusion.weight @ both + head.fusion.bias)
    return torch.stack(outputs)


@given(st.integers(1, 40), st.integers(1, 5), st.floats(-1, 1), st.floats(0, 2), st.floats(2, 6))
def test_selection_is_equation_5(batch, num_views, threshold, min_load, max_load):
    scores = torch.rand(batch, num_views, dtype=torch.float64) * 2 - 1
    head = HopeHead(num_views, 2, 2, threshold=threshold, min_load=min_load, max_load=max_load)
    assert torch.equal(
        head.select(scores)[0], naive_selection(scores, threshold, min_load, max_load)
    )


@pytest.mark.parametrize("threshold", [-0.9, 0.2, 0.99])  # capacity, quality, stability binds
def test_values_and_gradients_are_equations_2_to_8(threshold):
    head = HopeHead(5, 6, 3, threshold=threshold, dropout=0).double()
    torch.nn.init.constant_(head.log_temperature, -0.7)
    views = torch.randn(30, 5, 6, dtype=torch.float64, requires_grad=True)
    actual, expected = head(views), naive_forward(head, views)
    torch.testing.assert_close(actual, expected)
    inputs = [views, *head.parameters()]
    gradients = torch.autograd.grad(actual.square().sum(), inputs)
    torch.testing.assert_close(gradients, torch.autograd.grad(expected.square().sum(), inputs))
    assert all(gradient.abs().sum() > 0 for gradient in gradients)


def test_the_penalty_is_equation_9_times_lambda():
    head = HopeHead(4, 6, 2, orthogonality=0.25)
    unit = head.prototypes / head.prototypes.norm(dim=1, keepdim=True)
    torch.testing.assert_close(head.penalty(), 0.25 * (unit @ unit.T - torch.eye(4)).square().sum())


def test_an_expert_computes_only_the_rows_routed_to_it():
    head, views = HopeHead(4, 6, 2, threshold=0.99), torch.randn(128, 4, 6)
    with FlopCounterMode(display=False) as counter:
        head(views)
    assert counter.get_flop_counts()["Global"][torch.ops.aten.baddbmm] == 2 * 4 * 16 * 6 * 6


def test_the_gradients_of_the_scores_and_of_prelu_are_right():
    torch.manual_seed(0)
    head = HopeHead(3, 4, 2, threshold=0.2, dropout=0).double()
    parameters = dict(head.named_parameters())

    def run(views, *values):
        return functional_call(head, dict(zip(parameters, values, strict=True)), views)

    views = torch.randn(12, 3, 4, dtype=torch.float64, requires_grad=True)
    assert torch.autograd.gradcheck(run, (views, *parameters.values()))


@pytest.mark.parametrize("threshold", [-0.9, 0.2, 0.99])
def test_frozen_cutoffs_reproduce_the_selection_they_came_from(threshold):
    head, views = HopeHead(5, 6, 3, threshold=threshold).eval(), torch.randn(30, 5, 6)
    head.freeze_routing(views)
    assert torch.equal(head.gates(views) > 0, head.select(head.scores(views))[0])


def test_a_prediction_does_not_depend_on_the_batch():
    head, views = HopeHead(4, 8, 3), torch.randn(64, 4, 8)
    head(views)
    head.eval()
    assert 0 < (head.gates(views) > 0).float().mean() < 0.5  # the cut-offs followed training
    together = head(views)
    torch.testing.assert_close(torch.cat([head(node[None]) for node in views]), together)
    torch.testing.assert_close(head(views.flip(0)).flip(0), together)
    assert head(views[:0]).shape == (0, 3)


def test_rounding_at_a_cutoff_barely_moves_a_prediction():
    head, views = HopeHead(2, 8, 3).eval(), torch.randn(1, 2, 8)
    head.cutoffs.copy_(head.scores(views)[0].detach() - 1e-7)
    just_inside = head(views)
    head.cutoffs += 2e-7
    torch.testing.assert_close(head(views), just_inside, atol=1e-3, rtol=0)


@pytest.mark.parametrize("threshold", [-0.9, 0.2, 1.0])
def test_without_elastic_capacity_the_threshold_alone_selects(threshold):
    head, views = HopeHead(5, 6, 3, threshold=threshold, elastic=False), torch.randn(30, 5, 6)
    assert torch.equal(head.gates(views) > 0, head.scores(views) > threshold)
    assert head(views).isfinite().all()
    torch.testing.assert_close(head.cutoffs, torch.full((5,), threshold))


def test_without_the_shared_pathway_an_unrouted_node_gets_only_the_bias():
    head, views = HopeHead(5, 6, 3, shared=False), torch.randn(30, 5, 6)
    unrouted = (head.gates(views) == 0).all(1)
    assert torch.equal((head(views) == head.fusion.bias).all(1), unrouted)
    assert 0 < unrouted.sum() < 30


@pytest.mark.parametrize("training", [True, False])
def test_every_node_can_be_given_its_best_expert(training):
    head, views = HopeHead(5, 6, 3, best_expert=True).train(training), torch.randn(30, 5, 6)
    scores, gates = head.scores(views), head.gates(views)
    best = scores.argmax(1, keepdim=True)
    torch.testing.assert_close(gates.gather(1, best), scores.gather(1, best).sigmoid())
    assert (gates > 0).sum() < 60


def test_the_mlp_router_keeps_two_experts_and_penalises_uneven_load():
    head, views = TopTwoHead(4, 6, 3, dropout=0), torch.randn(50, 4, 6)
    probabilities = head.router(views.flatten(1)).softmax(1)
    second = probabilities.sort(1).values[:, -2:-1]
    torch.testing.assert_close(head.gates(views), probabilities * (probabilities >= second))
    expected = sum((p >= second[:, 0]).sum() / 100 * p.mean() for p in probabilities.T)
    torch.testing.assert_close(head.penalty(), 0.5 * 4 * expected)
