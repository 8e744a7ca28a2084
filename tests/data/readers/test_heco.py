import numpy as np
import pytest
from scipy import sparse

from hetero_experts.config import SplitSettings
from hetero_experts.data.readers import load_dataset, locate
from hetero_experts.errors import InputError
from tests.data.readers.support import weights


def test_reads_the_graph_labels_and_splits(heco_folder):
    data = load_dataset(heco_folder)
    counts = {name: len(ids) for name, ids in data.graph.ids.items()}
    assert counts == {"paper": 4, "author": 3, "subject": 2}
    assert weights(data.graph, "paper_subject") == {(0, 1): 1, (3, 0): 1}
    attributes = data.graph.attributes["paper"]
    assert (type(attributes), attributes.dtype, attributes[3, 1]) == (sparse.csr_array, "f4", 7)
    assert data.task.labels.dtype == np.int64
    assert list(data.task.fixed_splits) == ["heco_20", "heco_40", "heco_60"]
    split = data.task.split(SplitSettings(name="heco_40"))
    assert [part.to_dict() for part in vars(split).values()] == [{3: 0, 0: 1}, {1: 0}, {2: 2}]


def test_lists_every_file_it_reads(heco_folder):
    expected = set(heco_folder.iterdir())
    (heco_folder / "notes.txt").write_text("unrelated")
    assert set(locate(heco_folder).files()) == expected


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("pa.txt", "0\t-1\n", "from 0 up, not -1"),
        ("pa.txt", "4\t0\n", "node 4, outside 0 to 3"),
        ("pa.txt", "0\t4000000000\n", "node 4000000000, outside"),
        ("pa.txt", "0\t1\t1\n", "two ids a line"),
        ("pa.txt", "0\t1\n2\n", "cannot be read"),
        ("pa.txt", "", "cannot be read"),
        ("p_feat.npz", "PK\x03\x04 cut short", "cannot be read"),
        ("labels.npy", np.array([0.5, 1, 1, 1]), "whole numbers"),
        ("labels.npy", np.array([{}, {}]), "Object arrays cannot be loaded"),
        ("test_20.npy", np.array([4]), "node 4, outside 0 to 3"),
        ("test_20.npy", np.array([3]), "node 3, which its split already has"),
    ],
)
def test_refuses_a_faulty_file_by_name(heco_folder, name, content, cause):
    if isinstance(content, str):
        (heco_folder / name).write_text(content)
    else:
        np.save(heco_folder / name, content)
    with pytest.raises(InputError, match=f"{name}.*{cause}"):
        load_dataset(heco_folder)


def test_says_which_edge_files_are_needed(heco_folder):
    (heco_folder / "ps.txt").unlink()
    with pytest.raises(InputError, match=r"pa\.txt, ps\.txt"):
        load_dataset(heco_folder)
