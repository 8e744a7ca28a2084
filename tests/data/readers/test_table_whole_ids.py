"""Ids like 7.0 become 7 only where that cannot confuse two nodes."""

import pandas as pd
import pytest

from hetero_experts.data.readers.tables.whole_ids import with_whole_ids


@pytest.mark.parametrize(
    ("listed", "ends", "expected"),
    [
        (["7", "007", "x"], ["7.0", None, "-2.0"], ["7", "-2"]),
        (None, ["7.0"], ["7"]),
        (["7.0", "8.0"], ["7.0", None], ["7.0"]),
        (["1", "1.5"], ["1.0"], ["1.0"]),
        (["7", "8"], ["7.0", "8"], ["7.0", "8"]),
        (["007"], ["007.0"], ["007.0"]),
    ],
)
def test_takes_the_point_off_only_where_it_means_nothing(listed, ends, expected):
    nodes = {"b": pd.DataFrame(index=listed)} if listed else {}
    pairs, notes = pd.DataFrame({"source": "v1.0", "target": ends}), []
    (result,) = with_whole_ids(nodes, {("a", "r", "b"): pairs}, notes).values()
    assert result["target"].dropna().tolist() == expected
    assert len(notes) == (expected[0] != ends[0])
