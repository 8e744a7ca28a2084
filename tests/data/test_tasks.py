import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hetero_experts.config import SplitSettings
from hetero_experts.data.tasks.nodes import NodeTask, hold_out
from hetero_experts.data.tasks.shots import choose_shots, draw_shots
from hetero_experts.errors import InputError
from tests.generated import graph_of, library, library_tables

single = st.lists(st.integers(0, 4), min_size=1, max_size=60)
several = st.lists(st.lists(st.integers(0, 4), max_size=3, unique=True), min_size=1, max_size=60)


@given(single | several, st.integers(0, 9))
def test_a_split_is_a_partition_that_ignores_row_order(classes, seed):
    labels, settings = pd.Series(classes), SplitSettings(seed=seed)
    split = NodeTask("node", labels).split(settings)
    shuffled = NodeTask("node", labels.sample(frac=1, random_state=0)).split(settings)
    assert pd.concat(vars(split).values()).sort_index().tolist() == classes
    for part, again in zip(vars(split).values(), vars(shuffled).values(), strict=True):
        assert set(part.index) == set(again.index)


@given(single, st.floats(0, 0.99))
def test_each_class_is_held_out_in_proportion_but_never_wholly(classes, share):
    labels = pd.Series(classes)
    kept, held = hold_out(labels, share, seed=0)
    assert set(kept) == set(labels)
    for name, size in labels.value_counts().items():
        assert abs((held == name).sum() - share * size) <= 1


def test_the_owners_test_nodes_stay_as_they_are():
    labels = pd.Series(np.arange(100) % 2)
    official = {"train": labels.index[:50], "test": labels.index[50:]}
    task = NodeTask("node", labels, {"official": official})
    split = task.split(SplitSettings())
    assert split.test.index.equals(official["test"])
    assert (len(split.train), len(split.validation)) == (40, 10)
    assert len(task.split(SplitSettings(name="random")).test) == 20
    with pytest.raises(InputError, match="Valid names: random, official"):
        task.split(SplitSettings(name="mine"))


def test_shots_are_distinct_nodes_of_their_class():
    graph, labels = library()
    shots = draw_shots(graph, NodeTask("paper", labels), shots=4, trials=6, seed=1)
    assert shots.rows.shape == (6, 12)
    assert len({frozenset(rows) for rows in shots.rows}) == 6
    for rows, codes in zip(shots.rows, shots.codes, strict=True):
        assert len(set(rows)) == 12
        assert labels[graph.ids["paper"][rows]].tolist() == shots.classes[codes].tolist()


def test_a_draw_depends_on_neither_row_order_nor_the_number_of_trials():
    graph, labels = library()
    shuffled = graph_of(*(table.sample(frac=1, random_state=0) for table in library_tables()))
    many = draw_shots(graph, NodeTask("paper", labels), 3, trials=5, seed=1)
    few = draw_shots(shuffled, NodeTask("paper", labels[::-1]), 3, trials=2, seed=1)
    assert graph.ids["paper"][many.rows[1]].equals(shuffled.ids["paper"][few.rows[1]])


def test_classes_with_no_more_nodes_than_shots_are_left_out_and_reported(caplog):
    graph, labels = library()
    labels.iloc[:5], labels.iloc[5:11] = "five", "six"
    shots = draw_shots(graph, NodeTask("paper", labels), shots=5, trials=1, seed=1)
    assert list(shots.classes) == ["biology", "maths", "physics", "six"]
    assert "five (5)" in shots.notes[0]
    assert "five (5)" in caplog.text
    with pytest.raises(InputError, match=r"Lower choe\.shots"):
        draw_shots(graph, NodeTask("paper", labels), shots=50, trials=1, seed=1)


def test_a_split_gives_one_trial_without_the_classes_that_it_does_not_train_on():
    graph, labels = library()
    labels.iloc[-1] = "unseen"
    parts = {
        "train": labels.index[:20],
        "validation": labels.index[20:50],
        "test": labels.index[99:],
    }
    task = NodeTask("paper", labels, {"official": parts})
    split = task.split(SplitSettings())
    shots = choose_shots(graph, task, split, "split", shots=5, trials=3, seed=1)
    assert [sorted(rows) for rows in shots.rows.tolist()] == [list(range(20))]
    assert shots.scored(task, split)["test"].equals(parts["test"][:-1])
    assert "no training label: unseen" in shots.notes[0]
