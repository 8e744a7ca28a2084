"""The link tasks of HGB and HNE, and HNE's labels."""

import numpy as np
import pytest

from hetero_experts.data.readers import load_dataset, locate
from hetero_experts.data.readers.dat import folders, nodes
from hetero_experts.errors import InputError
from tests.data.readers.support import HGB_LINKS, HNE, under, weights, zipped


@pytest.fixture
def read(write):
    return lambda files: load_dataset(write(files).parent)


def pairs(data):
    """The test pairs by their ids."""
    ids, relation, test = data.whole.ids, data.task.relation, data.task.test
    assert (test.sources.dtype, test.targets.dtype, test.true.dtype) == (np.int64, np.int64, bool)
    ends = ids[relation.source][test.sources], ids[relation.target][test.targets]
    return list(zip(*ends, test.true, strict=True))


def test_hgb_gives_true_test_edges_that_the_graph_lacks(read):
    data = read(HGB_LINKS)
    assert data.task.relation == ("type0", "type0_type1", "type1")
    assert pairs(data) == [(1, 4, True), (0, 3, True)]
    assert weights(data.whole, "type0_type1") == {(0, 2): 1, (1, 3): 1}


def test_hne_gives_true_and_false_pairs_among_interleaved_types(read):
    data = read(HNE)
    ids = {name: ids.tolist() for name, ids in data.whole.ids.items()}
    assert ids == {"gene": [1, 3], "drug": [0, 2, 4]}
    assert data.whole.attributes["drug"].toarray().tolist() == [[1, 0], [0, 3], [5, 5]]
    assert weights(data.whole, "binds") == {(3, 2): 7, (1, 0): 1}
    assert data.task.relation == ("drug", "and", "drug")
    assert pairs(data) == [(4, 0, True), (4, 2, False)]


def test_only_an_untested_relation_that_is_wholly_listed_both_ways_is_halved(read):
    graph = read(HGB_LINKS).whole
    assert weights(graph, "type0_type0") == {(0, 1): 1}
    assert graph.notes == ("type0 type0_type0 type0: left out 1 edges that reverse the others.",)
    graph = read(HGB_LINKS | {"link.dat": HGB_LINKS["link.dat"] + "1\t0\t1\t1\n"}).whole
    assert weights(graph, "type0_type0") == {(0, 1): 1, (1, 0): 2}
    assert weights(read(HNE).whole, "and") == {(0, 2): 2, (2, 0): 2, (4, 4): 3}


def test_the_tested_relation_stays_when_it_reverses_an_earlier_one(read):
    links = HGB_LINKS["link.dat"] + "2\t0\t3\t1\n3\t1\t3\t1\n"
    data = read(HGB_LINKS | {"link.dat": links, "link.dat.test": "4\t1\t3\t1\n"})
    assert [each.name for each in data.whole.edges] == ["type0_type0", "type1_type2", "type1_type0"]
    assert (data.task.relation.name, pairs(data)) == ("type1_type0", [(4, 1, True)])


def test_notes_attributes_that_are_announced_but_absent(read):
    bare = "".join(line.rpartition("\t")[0] + "\n" for line in HNE["node.dat"].splitlines())
    graph = read(HNE | {"node.dat": bare}).whole
    assert not graph.attributes
    assert "announces 2 attributes" in graph.notes[-1]


def test_neither_batches_nor_a_zip_change_anything(read, write, monkeypatch):
    expected = read(HNE)
    monkeypatch.setattr(nodes, "_BATCH_BYTES", 20)
    monkeypatch.setattr(folders, "_BATCH_ROWS", 1)
    data = load_dataset(write({"DBLP.zip": zipped(under("DBLP", HNE))}))
    assert (data.whole.fingerprint, pairs(data)) == (expected.whole.fingerprint, pairs(expected))
    with pytest.raises(InputError, match=r"link\.dat: relation 0: .* gene and drug \(node 0\)"):
        read(HNE | {"link.dat": HNE["link.dat"] + "0\t2\t0\t1\n"})


def test_an_hne_folder_gives_its_labels_only_without_test_pairs(write):
    folder = write(HNE).parent
    links = locate(folder)
    assert links.task_kind() == "link"
    assert {file.name for file in links.files()} == set(HNE) - {"label.dat", "label.dat.test"}
    (folder / "link.dat.test").unlink()
    task = load_dataset(folder).task
    assert (task.node_type, task.labels.to_dict()) == ("drug", {0: 1, 2: 1, 4: 0})
    assert task.fixed_splits["official"]["test"].tolist() == [2]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("link.dat.test", "", "expected the tab-separated columns"),
        ("link.dat.test", "4 0 1\n", "expected the tab-separated columns"),
        ("link.dat.test", "4\t0\t1\n4\t2\n", "cannot be read"),
        ("link.dat.test", "4\t0\t1\n4\t2\t2\n", "1 or 0.*not 2"),
        ("link.dat.test", "4\t0\t0\n", "no pair is marked as true"),
        ("link.dat.test", "4\t9\t1\n", r"node 9 is not in node\.dat"),
        ("link.dat.test", "4\t1\t1\n", "pairs of drug and drug.*node 1"),
        ("link.dat.test", "4\t0\t5\t1\n", r"number 5, has no edge in link\.dat"),
        ("link.dat.test", "4\t0\t1\t1\n1\t2\t0\t1\n", "tests the relations 0, 1"),
        ("info.dat", "node.dat\n", "Targeting: Link Type"),
        ("link.dat", "0\t2\t1\t0\n", "relation 1: Edge weights must be positive"),
        ("node.dat", "", "lists no node"),
    ],
)
def test_refuses_a_faulty_file_by_its_name(read, name, content, cause):
    with pytest.raises(InputError, match=cause) as error:
        read(HNE | {name: content})
    assert name in str(error.value)
