import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hetero_experts.data.readers import folder_key, locate
from hetero_experts.errors import InputError


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("hgb_dbpl", "Did you mean 'hgb_dblp'.*planes, players"),
        ("", "Unknown data set"),
        ("tables/graph.yml", "no file or folder.*planes, players"),
        ("papers.csv", "none of the formats"),
    ],
)
def test_refuses_what_it_cannot_find_or_read(write, monkeypatch, name, message):
    monkeypatch.chdir(write({"papers.csv": "doi\n"}).parent)
    with pytest.raises(InputError, match=message):
        locate(name)


def test_a_folder_stands_for_its_graph_file(write):
    path = write({"shop/graph.yml": ""})
    assert locate(path.parent) == locate(str(path))


def test_a_known_name_is_its_own_key_and_wins_over_a_folder(heco_folder, monkeypatch):
    monkeypatch.chdir(heco_folder.rename(heco_folder.with_name("planes")).parent)
    assert (folder_key("planes"), locate("planes").format) == ("planes", "graph.yml")
    assert folder_key("./planes").startswith("planes-")
    assert locate("./planes").format == "HeCo folder"


def test_keys_tell_paths_apart_but_not_their_spellings():
    key = folder_key("a/shop/graph.yml")
    assert key.startswith("shop_graph-")
    assert key == folder_key(Path.cwd() / "a/b/../shop/graph.yml")
    assert key != folder_key("b/shop/graph.yml")


@given(st.text() | st.sampled_from(["..", "/", "~nobody/x", "../../etc", "x" * 500]))
def test_a_key_is_always_one_safe_folder_name(path):
    assert re.fullmatch(r"[A-Za-z0-9_-]{1,64}", folder_key(path))
