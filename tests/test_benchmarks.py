"""The peers do the work that they are timed for."""

import torch

from benchmarks.peers.plain import plain
from benchmarks.race import Case, Outcome, race
from hetero_experts.config import HopeSettings
from hetero_experts.learning.hope.network import Network
from hetero_experts.learning.hope.registry import Layout


def test_the_plain_network_is_the_same_network():
    torch.manual_seed(0)
    settings = HopeSettings(hidden_dim=8, dropout=0, input_dropout=0, threshold=0.1)
    ours = Network({"a": 3, "b": 5, "c": 2}, Layout(), 4, settings)
    for parameter in ours.parameters():
        parameter.data.normal_()
    x, results = torch.randn(50, 10, requires_grad=True), []
    for network in (ours, plain(ours)):
        logits = network(x)
        results.append([logits, *torch.autograd.grad(logits.sum(), [x, network.head.prototypes])])
    torch.testing.assert_close(*results, atol=1e-3, rtol=1e-3)


def test_contenders_take_turns_and_the_first_round_is_not_timed():
    calls = []

    def contender(name):
        return lambda: Outcome(calls.append(name), 0.1 if calls.count(name) > 1 else 1)

    rows = list(race(Case("task", "input", {name: contender(name) for name in "ab"})))
    assert calls == list("ababab")
    assert [row["seconds"] for row in rows] == [0.1, 0.1]
