import datetime
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hetero_experts.data.graphs.graph import Graph
from hetero_experts.errors import InputError
from tests.data.readers.support import weights

WROTE = ("author", "wrote", "paper")
PAPERS = pd.DataFrame({"year": [2020, 2021]}, [5, 3])


def pairs(*rows):
    return pd.DataFrame(rows, columns=["source", "target"])


@given(st.lists(st.tuples(st.sampled_from("abc"), st.sampled_from([3, 5, 8, None])), max_size=12))
def test_weights_count_the_rows_that_join(rows):
    rows = [("a", 5), *rows]
    for unlisted, kept in (("drop", (3, 5)), ("add", (3, 5, 8))):
        graph = Graph.from_frames({"paper": PAPERS}, {WROTE: pairs(*rows)}, unlisted=unlisted)
        assert weights(graph, "wrote") == Counter(row for row in rows if row[1] in kept)
        assert graph.ids["paper"].dtype == np.int64
        assert graph.ids["paper"][:2].tolist() == [5, 3]


def test_added_nodes_have_blank_attributes_and_are_counted(caplog):
    edges = {WROTE: pairs(("a", 9), ("a", None))}
    graph = Graph.from_frames({"paper": PAPERS}, edges, unlisted="add")
    np.testing.assert_equal(graph.attributes["paper"]["year"].tolist(), [2020, 2021, np.nan])
    assert caplog.messages == [
        "author wrote paper: dropped 1 of 2 edges with a missing id.",
        "paper: added 1 nodes that only the edges mention.",
    ]


def test_the_order_of_edges_does_not_matter():
    table = pairs(("b", 5), ("a", 3), ("c", 5))
    one, other = (Graph.from_frames(edges={WROTE: rows}) for rows in (table, table[::-1]))
    assert one.fingerprint == other.fingerprint


def test_an_empty_relation_does_not_change_the_type_of_ids():
    edges = {("author", "read", "paper"): pairs().astype(float), WROTE: pairs(("a", 2**53 + 1))}
    graph = Graph.from_frames(edges=edges)
    assert weights(graph, "wrote") == {("a", 2**53 + 1): 1}
    assert weights(graph, "read") == {}


def test_attributes_become_floats_text_or_lists_of_text():
    columns = {
        "count": pd.array([2, None], "Int64"),
        "ratio": [0.5, np.inf],
        "open": [True, None],
        "day": [datetime.date(1970, 1, 3), None],
        "zone": pd.Categorical([7, None]).rename_categories(str),
        "tags": [("b", "a", "b"), None],
        0: [np.array([0.5, 2.0]), None],
    }
    table = Graph.from_frames({"item": pd.DataFrame(columns)}).attributes["item"]
    assert list(table)[-2:] == ["0[0]", "0[1]"]
    assert table.iloc[0].tolist() == [2, 0.5, 1, 2, "7", ["a", "b"], 0.5, 2]
    assert table.drop(columns="tags").iloc[1].isna().all()
    assert table["tags"][1] == []


def test_later_changes_to_the_tables_do_not_reach_the_graph():
    papers = PAPERS.astype(float)
    graph = Graph.from_frames({"paper": papers})
    papers.iloc[0, 0] = 0
    assert graph.attributes["paper"]["year"][0] == 2020


@pytest.mark.parametrize(
    ("nodes", "edges", "message"),
    [
        (PAPERS.set_axis([1, 1]), {}, "repeats the id 1"),
        (PAPERS.set_axis([1, None]), {}, "1 rows of 'paper' have no id"),
        (PAPERS.set_axis([1, "a"]), {}, "all numbers or all text"),
        (PAPERS.set_index("year", append=True), {}, "several levels"),
        (PAPERS[["year", "year"]], {}, "two columns called 'year'"),
        (PAPERS.assign(vector=[[0.5], [0.5, 1.5]]), {}, "equally many"),
        (PAPERS["year"], {}, "must be a DataFrame"),
        (PAPERS, {WROTE: pairs(("a", "5"))}, "ids like '5', and the node table like 5, 3"),
        (PAPERS, {WROTE: PAPERS}, "source and target ids"),
        (PAPERS, {"wrote": pairs()}, r"\(source type, name, target type\)"),
    ],
)
def test_refuses_tables_that_cannot_be_a_graph(nodes, edges, message):
    with pytest.raises(InputError, match=message):
        Graph.from_frames({"paper": nodes}, edges)


@pytest.mark.parametrize(("typed", "others"), [("papr", {}), ("Papers", {WROTE: pairs(("a", 5))})])
def test_a_misspelt_type_is_refused(typed, others):
    edges = {("author", "read", typed): pairs(("a", 5), ("b", 3))} | others
    with pytest.raises(
        InputError, match=f"type '{typed}', which has no table, with the ids of 'paper'"
    ):
        Graph.from_frames({"paper": PAPERS}, edges)
    assert typed in Graph.from_frames({"paper": PAPERS, typed: PAPERS}, edges).ids


@pytest.mark.parametrize(
    ("one", "other", "shared"), [("level_1", "level_2", "a"), ("review", "reviewer", 1)]
)
def test_other_types_may_share_ids(one, other, shared):
    graph = Graph.from_frames({"paper": PAPERS}, {(one, "in", other): pairs((shared, shared))})
    assert graph.notes == ("paper: no edge mentions this type.",)


def test_numbers_stay_numbers_beside_any_blank():
    table = pd.DataFrame({"a": [1.5, pd.NA, 2], "b": [True, None, False]}, dtype=object)
    found = Graph.from_frames({"item": table}).attributes["item"]
    np.testing.assert_array_equal(found, [[1.5, 1], [np.nan, np.nan], [2, 0]])


def test_quantities_in_text_are_pointed_out_and_codes_are_not():
    numbers = pd.Series(np.arange(60))
    table = {
        "day": pd.date_range("2024-01-01", periods=60).astype(str),
        "price": (numbers / 4).astype(str),
        "zip": (numbers + 20_000).astype(str),
        "grade": (numbers % 5).astype(str),
    }
    notes = Graph.from_frames({"item": pd.DataFrame(table)}).notes
    assert [note.split(" as text")[0] for note in notes] == [
        "item: 'day' holds dates",
        "item: 'price' holds numbers",
    ]
