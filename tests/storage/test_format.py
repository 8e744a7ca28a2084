"""Models that were saved in format version 1, on a generated graph, still give their answers."""

from pathlib import Path

import pandas as pd
import pytest

import hetero_experts as hx
from hetero_experts import storage

STORED = Path(__file__).parent / "format_1"


@pytest.mark.parametrize("name", ["node_classifier", "few_shot_classifier"])
def test_a_stored_model_gives_the_probabilities_it_gave_then(name):
    model = hx.load_model(STORED / name)
    expected = storage.load(STORED / "expected.safetensors")
    actual = model.predict_proba(expected["graph"])
    pd.testing.assert_frame_equal(actual, expected[name], atol=1e-4)
