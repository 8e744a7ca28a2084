import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import f1_score

from hetero_experts.config import HopeSettings
from hetero_experts.errors import InputError
from hetero_experts.learning.hope.pseudo_labels import Examples
from hetero_experts.learning.hope.registry import HEADS, count_parameters
from hetero_experts.learning.metrics.classification import choose_thresholds, decide, f1_scores
from hetero_experts.learning.training.loop import train
from hetero_experts.learning.training.weights import seeded


def train_on(losses, patience):
    """The model's one weight counts the epochs that it has been trained for."""
    model, remaining = torch.nn.Linear(1, 1, bias=False), iter(losses)
    torch.nn.init.zeros_(model.weight)

    def batches():
        yield -model.weight.sum(), {"loss": torch.tensor(float(next(remaining)))}

    optimiser = torch.optim.SGD(model.parameters(), 1)
    history = train(model, optimiser, batches, epochs=len(losses), patience=patience, title="")
    return model.weight.item(), len(history)


def test_the_loop_stops_after_its_patience_and_restores_the_best_epoch():
    assert train_on([3, 1, 2, 2, 0], patience=2) == (2, 4)
    assert train_on([3, 1, 2, 2, 0], patience=3) == (5, 5)
    assert train_on([], patience=1) == (0, 0)


def test_a_loss_that_is_not_finite_stops_training():
    with pytest.raises(InputError, match="epoch 2 is not finite"):
        train_on([1, float("nan"), 0], patience=5)


def test_seeding_leaves_the_callers_generator_alone():
    before = torch.get_rng_state()
    with seeded(3):
        first = torch.rand(2)
    with seeded(3):
        assert torch.equal(torch.rand(2), first)
    assert torch.equal(torch.get_rng_state(), before)


@pytest.mark.parametrize(("views", "dim", "classes"), [(1, 64, 2), (9, 128, 4), (24, 512, 349)])
def test_the_mlp_head_has_as_many_parameters_as_hope(views, dim, classes):
    settings = HopeSettings(hidden_dim=dim)
    hope, mlp = (
        count_parameters(HEADS[name](views, classes, settings)) for name in ("hope", "mlp")
    )
    assert mlp == pytest.approx(hope, rel=0.01)


@given(st.integers(0, 1000), st.integers(1, 30), st.booleans())
def test_f1_agrees_with_scikit_learn(seed, nodes, multilabel):
    truth, guess = (
        decide(each, "at least one" if multilabel else "one")
        for each in np.random.default_rng(seed).random((2, nodes, 5))
    )
    present = np.flatnonzero((truth | guess).any(0))
    pair = (truth, guess) if multilabel else (truth.argmax(1), guess.argmax(1))
    for average in ("macro", "micro"):
        expected = f1_score(*pair, labels=present, average=average)
        assert f1_scores(truth, guess)[f"{average}_f1"] == pytest.approx(expected)


def test_a_multi_label_decision_takes_all_above_a_half():
    probabilities = np.array([[0.6, 0.9, 0.1], [0.1, 0.2, 0.3]])
    assert decide(probabilities, "at least one").tolist() == [[1, 1, 0], [0, 0, 1]]
    assert decide(probabilities, "any").tolist() == [[1, 1, 0], [0, 0, 0]]


def test_thresholds_fall_for_rare_labels_that_never_reach_a_half():
    truth = np.random.default_rng(0).random((400, 2)) < [0.6, 0.02]
    probabilities = np.where(truth, [0.9, 0.15], [0.22, 0.01])
    thresholds = choose_thresholds(truth, probabilities, truth.mean(0), "any")
    assert (decide(probabilities, "any", thresholds) == truth).all()
    sure = np.where(truth, 0.9, 0.01)
    assert choose_thresholds(truth, sure, truth.mean(0), "any").tolist() == [0.5, 0.5]


def test_pseudo_labels_are_the_confident_guesses_for_unlabelled_nodes():
    guesses = np.array([[0.1, 0.9], [0.8, 0.2], [0.3, 0.7], [0.05, 0.95]])
    labelled = Examples(np.array([0]), np.array([[True, False]]), np.ones(1))
    examples = labelled.with_pseudo_labels(guesses, "one", HopeSettings(pseudo_weight=10))
    assert examples.rows.tolist() == [0, 1, 3]
    assert examples.indicators.argmax(1).tolist() == [0, 0, 1]
    assert examples.weights.tolist() == [1, 8, 9.5]
