import csv

import numpy as np
import pandas as pd
import pytest

from hetero_experts.data.metapaths.paths import degrees
from hetero_experts.data.tasks.nodes import Split
from hetero_experts.orchestration.exports import write_csv
from hetero_experts.workflow.evaluation import long_tail
from hetero_experts.workflow.evaluation.predictions import prediction_table
from hetero_experts.workflow.evaluation.scoring import score_classifier
from tests.generated import league

PROBABILITIES = pd.DataFrame({"a": [0.9, 0.9, 0.1, 0.8, 0.3, 0.6, 0.2], "b": np.nan})
PROBABILITIES["b"] = 1 - PROBABILITIES["a"]
LABELS = pd.Series(["a", "a", "b", "a", "b", "b", "unseen"])
DEGREES = pd.Series([0, 0, 0, 1, 1, 9, 30])


def test_scores_baseline_and_confusion_on_a_worked_example():
    scores = score_classifier(
        "model", PROBABILITIES, "one", Split(LABELS[:3], LABELS[:0], LABELS[3:]), DEGREES
    )
    assert scores.metrics == pytest.approx(
        {
            "macro_f1": (2 / 3 + 1 / 2 + 0) / 3,
            "micro_f1": 2 / 4,
            "majority_macro_f1": (2 / 5 + 0 + 0) / 3,
            "majority_micro_f1": 1 / 4,
            "low_degree_macro_f1": 1,
            "low_degree_micro_f1": 1,
            "rare_class_macro_f1": 0,
            "calibration_error": (2 * (0.8 - 0.5) + (1 - 0.7) + 0.6) / 4,
        }
    )
    assert scores.confusion.to_numpy().tolist() == [[1, 0, 0], [1, 1, 0], [0, 1, 0]]
    assert scores.by_degree.to_numpy().tolist() == [["1", 2, 1, 1], ["9", 1, 0, 0], ["30", 1, 0, 0]]
    assert scores.by_frequency["macro_f1"].tolist() == pytest.approx([0, 1 / 2, 2 / 3])
    assert scores.classes["recall"].tolist() == [1, 0.5, 0]


def test_a_multi_label_confidence_is_that_of_the_least_certain_decision():
    probabilities = pd.DataFrame({"a": [0.9, 0.2], "b": [0.7, 0.4]}, ["x", "y"])
    table = prediction_table(probabilities, "at least one", {"test": pd.Index(["y"])})
    assert table.to_dict("list") == {
        "id": ["x", "y"],
        "prediction": [["a", "b"], ["b"]],
        "confidence": [0.7, 0.4],
        "split": ["unlabelled", "test"],
    }


def test_a_spreadsheet_reads_users_text_as_text(tmp_path):
    ids = ["=1+1", "@x", "-a", " +b", "-7", "007", "a=b"]
    write_csv(pd.DataFrame({"id": ids, "lists": [["=x", 2]] * 7, "n": -1.5}), tmp_path / "t.csv")
    rows = list(csv.DictReader((tmp_path / "t.csv").read_text().splitlines()))
    assert [row["id"] for row in rows] == ["'=1+1", "'@x", "'-a", "' +b", "-7", "007", "a=b"]
    assert (rows[0]["lists"], rows[0]["n"]) == ("'=x|2", "-1.5")


def test_degrees_count_neighbours_in_both_directions_and_fall_into_fifths():
    counts = degrees(league(), "team")
    assert counts.tolist() == [7 + 1] * 8 + [6 + 1] * 4
    ones = np.ones((100, 1), dtype=bool)
    table = long_tail.by_degree(np.arange(100)[::-1], ones, ones)
    assert table["nodes"].tolist() == [20] * 5
    assert table["degree"][0] == "0 to 19"
