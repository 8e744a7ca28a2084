import json
import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from safetensors.numpy import save_file
from scipy import sparse

from hetero_experts import storage
from hetero_experts.errors import InputError
from hetero_experts.storage import fingerprints
from tests.generated import library

plain_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(),
    lambda inner: st.lists(inner) | st.tuples(inner, inner) | st.dictionaries(st.text(), inner),
    max_leaves=8,
)


def round_trip(value, folder):
    storage.save(value, folder / "value")
    return storage.load(folder / "value")


@given(value=plain_values)
def test_plain_values_come_back_equal(value, tmp_path_factory):
    assert round_trip(value, tmp_path_factory.mktemp("value")) == value


def test_tables_keep_types_lists_and_column_names(tmp_path):
    table = pd.DataFrame(
        {0: [1.5, np.nan], "ids": ["007", "NA"], "lists": [[1, 2], []]}, ["a", "b"]
    )
    loaded = round_trip(table, tmp_path)
    pd.testing.assert_frame_equal(loaded, table)
    assert storage.fingerprint(loaded) == storage.fingerprint(table)


def test_arrays_keep_shape_and_type(tmp_path):
    arrays = [np.array(2, np.float32), np.arange(6).reshape(2, 3).T, np.zeros((0, 3), bool)]
    for loaded, array in zip(round_trip(arrays, tmp_path), arrays, strict=True):
        np.testing.assert_array_equal(loaded, array, strict=True)


def test_a_graph_keeps_its_fingerprint(tmp_path):
    graph, _ = library()
    assert round_trip(graph, tmp_path).fingerprint == graph.fingerprint
    assert library(seed=1)[0].fingerprint != graph.fingerprint


def test_different_contents_have_different_fingerprints():
    values = [
        np.zeros((2, 3)),
        np.zeros((3, 2)),
        np.zeros((2, 3), np.int64),
        sparse.csr_array(np.eye(2)),
        sparse.csr_array(np.eye(2)[::-1]),
        pd.Index([1, 2]),
        pd.Index([2, 1]),
        pd.Index(["1", "2"]),
        pd.Series([1, 2], ["a", "b"]),
        pd.Series([1, 2], ["b", "a"]),
        pd.Series([[1], [2]]),
        pd.Series([[1, 2], []]),
    ]
    assert len({storage.fingerprint(value) for value in values}) == len(values)


def test_a_failed_save_leaves_the_old_file_and_no_debris(tmp_path, monkeypatch):
    storage.save("old", tmp_path / "value")

    def full_disk(descriptor):
        raise OSError("No space left on device")

    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(OSError, match="No space"):
        storage.save("new", tmp_path / "value")
    assert storage.load(tmp_path / "value") == "old"
    assert [path.name for path in tmp_path.iterdir()] == ["value"]


@pytest.mark.parametrize("kept", [0, 0.02, 0.5, 0.999])
def test_a_cut_file_is_refused(tmp_path, kept):
    path = tmp_path / "value"
    storage.save(np.arange(1000), path)
    path.write_bytes(path.read_bytes()[: int(kept * path.stat().st_size)])
    with pytest.raises(InputError, match="damaged"):
        storage.load(path)


@pytest.mark.parametrize(
    ("version", "tree", "message"),
    [("99", 1, "Upgrade"), ("1", {"object": ["pathlib.Path", {}]}, "not written by")],
)
def test_a_newer_format_or_a_foreign_class_is_refused(tmp_path, version, tree, message):
    save_file({}, tmp_path / "value", {"format_version": version, "value": json.dumps(tree)})
    with pytest.raises(InputError, match=message):
        storage.load(tmp_path / "value")


def test_a_stored_file_has_the_permissions_of_any_other(tmp_path):
    storage.save(np.ones(1), tmp_path / "value")
    (tmp_path / "other").touch()
    assert (tmp_path / "value").stat().st_mode == (tmp_path / "other").stat().st_mode


@pytest.mark.parametrize("pattern", fingerprints._COMPUTING_CODE)
def test_the_code_that_outdates_results_is_where_it_is_looked_for(pattern):
    assert list(Path(fingerprints.__file__).parents[1].glob(pattern))


def test_an_array_that_is_held_twice_is_stored_once(tmp_path):
    array = np.arange(10_000)
    storage.save([array, np.ones(1), array], tmp_path / "file")
    assert (tmp_path / "file").stat().st_size < 1.1 * array.nbytes
    loaded = storage.load(tmp_path / "file")
    assert storage.fingerprint(loaded) == storage.fingerprint([array, np.ones(1), array])
