import numpy as np
import pandas as pd
import pytest
import torch

from hetero_experts.config import ChoeSettings
from hetero_experts.data.tasks.shots import Shots
from hetero_experts.learning.choe.prompt_tuning import tune_prompts
from hetero_experts.learning.choe.routing import Router

RNG = np.random.default_rng(0)
CODES = np.arange(60) % 3
ROUTED = RNG.normal(size=(60, 2, 6)).astype("f")
ROUTED[:, 1, :3] += 3 * np.eye(3, dtype="f")[CODES]  # only the second view knows the class
ROUTER = Router(("noise", "signal"), ("expert",), np.ones((2, 1, 1), "f"), np.ones((2, 6), "f"))
ROWS = np.arange(45).reshape(3, 15)


def tune(rows, **settings):
    return tune_prompts(
        ROUTER, ROUTED, Shots(pd.RangeIndex(3), rows, CODES[rows]), ChoeSettings(**settings), "cpu"
    )


def test_a_trial_in_a_batch_ends_as_it_would_alone():
    settings = {
        "classifier": "linear",
        "prompt_learning_rate": 0.01,
        "learning_rate": 0.05,
        "patience": 3,
    }
    together = list(tune(ROWS, **settings).probabilities_by_trial(ROUTED))
    alone = [tune(rows[None], **settings) for rows in ROWS]
    assert len({len(prompts.history) for prompts in alone}) > 1  # they stop at different epochs
    for expected, prompts in zip(together, alone, strict=True):
        np.testing.assert_allclose(prompts.probabilities(ROUTED), expected, atol=1e-3)


def test_so_does_one_with_prototypes_across_batches():
    rows = np.tile(ROWS, (9, 1))  # more trials than are fitted at once
    together = list(tune(rows).probabilities_by_trial(ROUTED))
    assert len(together) == 27
    for expected, own in zip(together[-3:], ROWS, strict=True):
        np.testing.assert_allclose(tune(own[None]).probabilities(ROUTED), expected, atol=1e-4)


@pytest.mark.parametrize(
    "without", [{"prompt_sharpness": 0}, {"classifier": "linear", "prompt_learning_rate": 0}]
)
def test_without_prompts_all_views_count_alike(without):
    assert tune(ROWS, **without).summary()["weight"].tolist() == [0.5, 0.5]


@pytest.mark.parametrize("classifier", ["linear", "prototypes"])
def test_prompts_learn_to_trust_the_informative_view(classifier):
    prompts = tune(ROWS, classifier=classifier, learning_rate=0.01, prompt_learning_rate=0.01)
    assert prompts.summary().set_index("view")["weight"]["signal"] > 0.7
    assert (prompts.probabilities(ROUTED[45:]).argmax(1) == CODES[45:]).mean() > 0.8


def test_centred_views_have_unit_rows_but_rounding_error_is_not_magnified():
    routed = torch.ones(2, 2, 6)
    routed[0] += torch.tensor([3.0, 4, 0, 0, 0, 0])
    routed[1] += 1e-6
    centred = ROUTER.centre(routed)
    np.testing.assert_allclose(centred[0, 0], [0.6, 0.8, 0, 0, 0, 0], atol=1e-6)
    assert np.abs(centred[1]).max() < 1e-3
