import pytest

from hetero_experts.data.readers import load_dataset, locate
from hetero_experts.errors import InputError
from hetero_experts.storage import fingerprint
from tests.data.readers.support import mag, under, weights, zipped

CITES = "raw/relations/paper___cites___paper/edge"
WRITES = "raw/relations/author___writes___paper/edge"


@pytest.fixture
def folder(write, tmp_path):
    def folder(files, name="mag"):
        write(under(name, files))
        return tmp_path / name

    return folder


def test_reads_the_graph_and_the_time_split_but_neither_years_nor_pickles(folder):
    location = locate(folder(mag() | {"split/time/split_dict.pt": "not a pickle"}))
    data = location.read()
    ids = {name: ids.tolist() for name, ids in data.whole.ids.items()}
    assert ids == {"author": [0, 1, 2], "paper": [0, 1, 2, 3]}
    assert weights(data.whole, "writes") == {(0, 3): 1, (1, 2): 1}
    assert weights(data.whole, "cites") == {(3, 0): 1, (1, 0): 1}
    attributes = data.whole.attributes["paper"].toarray().ravel()
    assert attributes == pytest.approx([0.5, -1, 0, 2, 3, 0, 4, 0.1])
    parts = {part: data.labels(part).to_dict() for part in ("train", "validation", "test")}
    assert parts == {"train": {0: 7, 3: 348}, "validation": {2: 7}, "test": {1: 0}}
    assert location.task_kind() == data.task.kind
    listed = {file.relative_to(location.path).as_posix() for file in location.files()}
    assert listed == {name for name in mag() if "year" not in name}


def test_pygs_layout_and_a_zip_give_the_same(folder, write):
    moved = {name.replace("split/", "raw/split/"): content for name, content in mag().items()}
    archive = write({"mag.zip": zipped(under("mag", mag()))})
    found = map(load_dataset, [folder(mag()), folder(moved, "pyg"), archive])
    assert len({(data.whole.fingerprint, fingerprint(data.task)) for data in found}) == 1
    assert locate(archive).files() == [archive]


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"raw/num-node-dict": "author\n3\n"}, "num-node-dict.*paper among them"),
        ({"raw/num-node-dict": "paper\n4\n"}, "writes.*Unknown node type 'author'"),
        ({WRITES: "3,0\n"}, "writes.*node 3, outside 0 to 2"),
        ({WRITES: "0,1,2\n"}, "writes.*length 2, not 3"),
        ({WRITES: "0,x\n"}, "writes.*cannot be read"),
        ({WRITES: None, CITES: None}, "raw/relations has no folder"),
        ({"raw/node-label/paper/node-label": "1\n"}, "node-label.*1 rows for 4 nodes"),
        ({"raw/node-feat/paper/node-feat": "1,2\n1\n1,2\n1,2\n"}, "node-feat.*blank"),
        ({"raw/node-feat/paper/node-feat": None}, r"node-feat\.csv\.gz is missing"),
        ({"split/time/paper/test": "3\n"}, "test.*node 3, which its split already has"),
        ({"split/time/paper/valid": "-1\n"}, "valid.*node -1, outside"),
    ],
)
def test_refuses_a_faulty_file(folder, changes, cause):
    with pytest.raises(InputError, match=cause):
        load_dataset(folder(mag(changes)))


def test_refuses_a_truncated_file(folder):
    files = mag()
    files[f"{CITES}.csv.gz"] = files[f"{CITES}.csv.gz"][:-10]
    with pytest.raises(InputError, match=r"cites.*cannot be read"):
        load_dataset(folder(files))
