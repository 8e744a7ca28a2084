import itertools

import pytest
import torch
from torch.nn.functional import logsigmoid

from hetero_experts.nn.embeddings import complex_loss, complex_queries, skip_gram_loss


def vectors(*shape, seed):
    generator = torch.Generator().manual_seed(seed)
    return torch.randn(shape, generator=generator, dtype=torch.float64, requires_grad=True)


def complex_score(head, relation, tail):
    h, w, t = (torch.complex(each[::2], each[1::2]) for each in (head, relation, tail))
    return (h * w * t.conj()).sum().real


def assert_same_value_and_gradients(actual, expected, inputs):
    torch.testing.assert_close(actual, expected)
    torch.testing.assert_close(*(torch.autograd.grad(each, inputs) for each in (actual, expected)))


def test_a_query_gives_the_score_of_complex_arithmetic_which_has_a_direction():
    head, relation, tail = vectors(3, 6, seed=0)
    score = complex_queries(head, relation) @ tail
    torch.testing.assert_close(score, complex_score(head, relation, tail))
    assert not score.isclose(complex_queries(tail, relation) @ head)


def test_complex_loss_is_a_softmax_in_which_rare_nodes_stand_for_more():
    nodes, relations = vectors(5, 6, seed=0), vectors(4, 2, 6, seed=1)
    ends = [[0, 1], [2, 1], [3, 3], [4, 0]]
    chances = torch.tensor([0.5, 1, 0.1, 0.2, 0.05], dtype=torch.float64)
    expected = 0
    for (source, target), (forwards, backwards) in zip(ends, relations, strict=True):
        for node, relation, answer in (source, forwards, target), (target, backwards, source):
            odds = torch.stack([complex_score(nodes[node], relation, n) for n in nodes]).exp()
            expected -= (odds[answer] / chances[answer] / (odds / chances).sum()).log()
            expected += 0.3 * (nodes[node].abs() ** 3 + relation.abs() ** 3).sum()
    actual = complex_loss(nodes, torch.tensor(ends), relations, chances, 0.3)
    assert_same_value_and_gradients(actual, expected, [nodes, relations])


@pytest.mark.parametrize(("length", "window"), [(2, 1), (5, 2)])
def test_skip_gram_loss_is_the_sum_over_pairs_and_their_noise(length, window):
    centres, contexts = vectors(2, 3, length, 4, seed=0), vectors(2, 3, length, 4, seed=1)
    noise = vectors(2, 3, length, seed=2).detach().abs()
    noise[0, 1, 3:] = 0
    expected = 0
    for group in range(2):
        words = noise[group].nonzero().tolist()
        for (sentence, i), (other, j) in itertools.permutations(words, 2):
            if sentence == other and abs(i - j) <= window:
                centre = centres[group, sentence, i]
                expected -= logsigmoid(centre @ contexts[group, sentence, j])
                rest = torch.arange(3) != sentence
                chances = noise[group, rest] / noise[group, rest].sum()
                expected -= 5 * (chances * logsigmoid(-contexts[group, rest] @ centre)).sum()
    actual = skip_gram_loss(centres, contexts, noise, window, 5)
    assert_same_value_and_gradients(actual, expected, [centres, contexts])
