import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from hetero_experts.data.readers import load_dataset, locate
from hetero_experts.data.readers.dat import folders, nodes
from hetero_experts.data.readers.vectors import parse_vectors
from hetero_experts.errors import InputError
from tests.data.readers.support import weights, zipped

MEANINGS = ["paper-cite-paper", "paper-ref-paper", "paper->authorh", "author-paper"]
INFO = {
    "node.dat": {"node type": {"0": "paper", "1": "author"}, "keyword": {"0": float("nan")}},
    "link.dat": {"link type": {n: {"meaning": meaning} for n, meaning in enumerate(MEANINGS)}},
}
FILES = {
    "node.dat": '0\t"Open quote\t0\t0,1.5\n3\tAda\t1\n1\t\t0\t0.0,0\n2\t\t0\t-2e0,10\n4\tAda\t1\n',
    "link.dat": "0\t1\t0\t1.0\r\n1\t0\t1\t1.0\r\n2\t4\t2\t1\r\n2\t4\t2\t2\r\n4\t2\t3\t3\r\n",
    "label.dat": '2\t\t0\t1\n0\t"Open quote\t0\t0\n',
    "label.dat.test": "1\t\t0\t2\n",
    "info.dat": json.dumps(INFO),
}


@pytest.fixture
def folder(write):
    return lambda changes: write(FILES | changes).parent


def test_reads_the_graph_under_global_ids(folder):
    data = load_dataset(folder({}))
    ids = {name: ids.tolist() for name, ids in data.graph.ids.items()}
    assert ids == {"paper": [0, 1, 2], "author": [3, 4]}
    assert list(data.graph.attributes) == ["paper"]
    assert data.graph.attributes["paper"].toarray().tolist() == [[0, 1.5], [0, 0], [-2, 10]]
    assert weights(data.graph, "paper_author") == {(2, 4): 3}
    assert data.task.labels.to_dict() == {0: 0, 1: 2, 2: 1}
    split = {part: ids.tolist() for part, ids in data.task.fixed_splits["official"].items()}
    assert split == {"train": [0, 2], "test": [1]}


def test_leaves_out_only_exact_transposes(folder):
    graph = load_dataset(folder({})).graph
    assert [relation.name for relation in graph.edges] == ["cite", "paper_author"]
    assert len(graph.notes) == 2
    graph = load_dataset(folder({"link.dat": FILES["link.dat"] + "2\t0\t1\t1\n"})).graph
    assert [relation.name for relation in graph.edges] == ["cite", "ref", "paper_author"]


@pytest.mark.parametrize("top", ["", "ACM/"])
def test_a_zip_gives_the_same_graph(write, folder, top):
    members = {top + name: text for name, text in FILES.items()} | {"__MACOSX/._node.dat": "\0"}
    archive = write({"ACM.zip": zipped(members)})
    assert load_dataset(archive).graph.fingerprint == load_dataset(folder({})).graph.fingerprint
    assert locate(archive).files() == [archive]


def test_the_batch_size_does_not_matter(folder, monkeypatch):
    expected = load_dataset(folder({})).graph.fingerprint
    monkeypatch.setattr(nodes, "_BATCH_BYTES", 3)
    monkeypatch.setattr(folders, "_BATCH_ROWS", 1)
    assert load_dataset(folder({})).graph.fingerprint == expected


def test_prefers_the_full_test_labels_which_may_make_it_multi_label(folder):
    assert locate(folder({})).task_kind() == "single-label"
    location = locate(folder({"label.dat.test_full": "1\t\t0\t10,2\n"}))
    assert location.task_kind() == "multi-label"
    assert location.read().task.labels.to_dict() == {0: [0], 1: [2, 10], 2: [1]}
    assert {file.name for file in location.files()} == {*FILES, "label.dat.test_full"}


def test_reads_names_from_plain_text_and_keeps_namesakes_apart(folder):
    info = "node.dat\n0\t\tBOOK\n1\t\tFILM\nlink.dat\n0\t0\t0\tBOOK-and-BOOK\nlabel.dat\n0\t0\tx\n"
    links = "0\t1\t0\t1\n0\t3\t1\t1\n0\t4\t2\t1\n"
    graph = load_dataset(folder({"info.dat": info, "link.dat": links})).graph
    assert [relation.name for relation in graph.edges] == ["and", "book_film", "book_film_2"]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("node.dat", FILES["node.dat"] + "4\t\t1\n", "node 4 appears twice"),
        ("node.dat", FILES["node.dat"] + "5\t\t0\t1\n", "number of attributes"),
        ("node.dat", "0\t\t0\t1,x\n", r"node\.dat cannot be read.*'x'"),
        ("node.dat", "0\t\t0\t1,nan\n", "finite"),
        ("node.dat", "0 name 0\n", "tab-separated"),
        ("link.dat", "0\t9\t0\t1\n", r"node 9 is not in node\.dat"),
        ("link.dat", "0\t1\t0\t1\n0\t3\t0\t1\n", "paper and author"),
        ("link.dat", "0\t1\t0\n", "tab-separated"),
        ("label.dat.test", "0\t\t0\t1\n", "node 0 appears twice"),
        ("label.dat.test", "1\t\t0\t\n", "no class"),
        ("info.dat", "{broken", r"info\.dat cannot be read"),
        ("info.dat", '{"link.dat": []}', r"info\.dat: expected"),
    ],
)
def test_refuses_a_faulty_file(folder, name, content, cause):
    with pytest.raises(InputError, match=cause):
        load_dataset(folder({name: content}))


@pytest.mark.parametrize(
    ("content", "cause"),
    [(zipped(FILES)[:-40], "not a zip"), (zipped({"a.csv": "a"}), r"no node\.dat")],
    ids=["truncated", "other content"],
)
def test_refuses_a_faulty_zip(write, content, cause):
    with pytest.raises(InputError, match=cause):
        load_dataset(write({"data.zip": content}))


VALUES = st.sampled_from([0, 10, 100.5]) | st.floats(
    width=32, allow_nan=False, allow_infinity=False
)


@given(arrays(np.float32, array_shapes(min_dims=2, max_dims=2), elements=VALUES))
def test_vectors_equal_the_numbers_written(matrix):
    for style in ("{!r}", "{:.9g}", "{:.9e}"):
        rows = [",".join(map(style.format, row)).encode() for row in matrix.tolist()]
        parsed = parse_vectors(rows)
        np.testing.assert_array_equal(parsed.toarray(), matrix)
        assert parsed.nnz == np.count_nonzero(matrix)
