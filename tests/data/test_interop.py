import re
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch

import hetero_experts as hx
from hetero_experts import storage
from hetero_experts.data.metapaths.paths import steps_from

dgl = pytest.importorskip("dgl")
pyg = pytest.importorskip("torch_geometric")

WRITES, CITES = ("author", "writes", "paper"), ("paper", "cites", "paper")
BOTH = pytest.mark.parametrize("library", ["dgl", "pyg"])


def there(graph, library, **options):
    return getattr(graph, f"to_{library}")(**options)


def back(foreign, library, **options):
    return getattr(hx.Graph, f"from_{library}")(foreign, **options)


def features(foreign, library):
    return foreign.nodes["paper"].data["feat"] if library == "dgl" else foreign["paper"].x


@pytest.fixture
def graph():
    papers = {"year": [1, None, 5], "lang": ["en", "en", None], "tags": [["a", "b"], [], ["a"]]}
    writes = pd.DataFrame({"a": [70, 70, 5], "p": ["z", "z", "b"]})
    return hx.Graph.from_frames(
        {
            "paper": pd.DataFrame(papers, ["z", "b", "lonely"]),
            "author": pd.DataFrame({"name": ["x", "y", "w"]}, [70, 5, 9]),
            "island": pd.DataFrame(index=["i"]),
        },
        {
            WRITES: writes,
            ("paper", "written-by", "author"): writes[["p", "a"]],
            CITES: pd.DataFrame({"a": ["z"], "b": ["b"]}),
            ("author", "likes", "paper"): writes[:0],
        },
        metapaths=["paper-cites-paper"],
    )


@BOTH
@pytest.mark.parametrize("add_reverses", [False, True])
def test_a_graph_comes_back_the_same(graph, library, add_reverses):
    again = back(there(graph, library, add_reverses=add_reverses), library)
    assert again.fingerprint == graph.fingerprint
    assert again.metapaths == graph.metapaths
    assert set(again.reverses.values()) == ({"rev_cites", "rev_likes"} if add_reverses else set())


@BOTH
def test_a_table_becomes_floats_and_an_edited_tensor_replaces_it(graph, library):
    foreign = there(graph, library)
    assert features(foreign, library).tolist() == [[1, 1, 1], [3, 1, 0], [5, 0, 1]]
    features(foreign, library)[0, 0] = 8
    again = back(foreign, library)
    features(foreign, library)[0, 0] = 9
    assert again.attributes["paper"][0, 0] == 8
    assert again.ids["paper"].equals(graph.ids["paper"])


def test_ids_and_rows_follow_removed_nodes(graph):
    g = graph.to_dgl()
    g.remove_nodes(torch.tensor([0]), "paper")
    data = graph.to_pyg().clone().subgraph({"paper": torch.tensor([1, 2])})
    for again in hx.Graph.from_dgl(g), hx.Graph.from_pyg(data):
        assert again.ids["paper"].tolist() == ["b", "lonely"]
        assert again.attributes["paper"]["tags"].tolist() == [[], ["a"]]


def test_saved_dgl_graphs_keep_what_tensors_hold(graph, tmp_path):
    dgl.save_graphs(str(tmp_path / "g"), graph.to_dgl())
    again = hx.Graph.from_dgl(dgl.load_graphs(str(tmp_path / "g"))[0][0])
    assert again.ids["author"].tolist() == [70, 5, 9]
    assert again.attributes["paper"].shape == (3, 3)


def users_dgl():
    ends = [0, 1, 1], [0, 0, 2]
    edges = {WRITES: ends, ("paper", "written-by", "author"): ends[::-1], CITES: ([0, 0], [1, 1])}
    g = dgl.heterograph(edges, {"author": 3, "paper": 5}, idtype=torch.int32)
    ones = torch.ones(5)
    g.nodes["paper"].data.update(h=torch.eye(5), label=ones, train_mask=ones, age=ones)
    return g


def users_pyg():
    data = pyg.data.HeteroData()
    ones = torch.ones(5)
    data["paper"].update({"x": torch.eye(5), "y": ones, "train_mask": ones, "age": ones})
    data["author"].num_nodes = 3
    data[WRITES].edge_index = torch.tensor([[0, 1, 1], [0, 0, 2]], dtype=torch.int32)
    data["paper", "written-by", "author"].edge_index = data[WRITES].edge_index.flip(0)
    data[CITES].update({"edge_index": torch.tensor([[0], [1]]), "edge_weight": torch.tensor([2])})
    return data


USERS = {"dgl": users_dgl, "pyg": users_pyg}


@BOTH
def test_a_users_graph_is_read_without_its_labels(library, tmp_path):
    graph = back(USERS[library](), library)
    assert {name: len(ids) for name, ids in graph.ids.items()} == {"author": 3, "paper": 5}
    assert (graph.attributes["paper"].toarray() == np.eye(5)).all()
    assert graph.edges[CITES][0, 1] == 2
    assert re.search(r"paper: ignored '(y|label)', 'train_mask', 'age'", graph.notes[-1])
    assert [step.relation for step in steps_from(graph, "author")] == [WRITES]

    storage.save(graph, tmp_path / "graph")
    g = storage.load(tmp_path / "graph").to_dgl()
    assert g.canonical_etypes == users_dgl().canonical_etypes
    assert torch.stack(g.edges(etype="written-by")).tolist() == [[0, 0, 2], [0, 1, 1]]


@BOTH
def test_options_choose_features_ids_and_reverses(library):
    foreign = USERS[library]()
    graph = back(foreign, library, features="age", ids={"author": "abc"}, fold_reverses=False)
    assert graph.attributes["paper"].shape == (5, 1)
    assert graph.ids["author"].tolist() == ["a", "b", "c"]
    assert len(graph.edges) == 3
    for options, message in [
        ({"features": "train_mask"}, "no labels or masks"),
        ({"features": "ages"}, "Did you mean 'age'"),
        ({"ids": {"author": [1]}}, "has 3 nodes"),
    ]:
        with pytest.raises(hx.InputError, match=message):
            back(foreign, library, **options)
    with pytest.raises(hx.InputError, match="not list"):
        back([foreign], library)


def test_a_reverse_with_other_weights_is_kept():
    data = users_pyg()
    data[WRITES].edge_weight = torch.tensor([1, 2, 3])
    assert len(hx.Graph.from_pyg(data).edges) == 3


def test_signed_weights_are_ignored_unless_asked_for():
    data = users_pyg()
    data[CITES].edge_weight = torch.tensor([-2.0])
    graph = hx.Graph.from_pyg(data)
    assert graph.edges[CITES][0, 1] == 1
    assert any("ignored 'edge_weight'" in note for note in graph.notes)
    with pytest.raises(hx.InputError, match="one positive number"):
        hx.Graph.from_pyg(data, weights="edge_weight")


def test_homogeneous_graphs_stay_homogeneous_for_stock_layers():
    x, index = torch.rand(4, 2), torch.tensor([[0, 1], [1, 2]])
    data = hx.Graph.from_pyg(pyg.data.Data(x, index, y=torch.ones(4))).to_pyg(add_reverses=True)
    assert data.is_undirected()
    assert torch.equal(data.x, x)
    assert pyg.nn.GCNConv(2, 3)(data.x, data.edge_index, data.edge_weight).shape == (4, 3)
    assert hx.Graph.from_pyg(data).notes == ("node: ignored 'y'.",)
    g = hx.Graph.from_dgl(dgl.graph(tuple(index), num_nodes=4)).to_dgl()
    assert (g.is_homogeneous, g.num_nodes(), g.num_edges()) == (True, 4, 2)


def test_what_cannot_be_written_is_refused(graph, monkeypatch):
    with pytest.raises(hx.InputError, match="at least one relation"):
        replace(graph, edges={}).to_dgl()
    monkeypatch.setitem(sys.modules, "torch_geometric.data", None)
    with pytest.raises(hx.InputError, match="pip install torch-geometric"):
        graph.to_pyg()


def test_the_documented_models_learn():
    page = (Path(__file__).parents[2] / "docs" / "interop.md").read_text(encoding="utf-8")
    names = {}
    torch.manual_seed(0)
    exec("\n".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL)), names)
    test = names["planes"].labels("test")
    rows = names["graph"].rows("plane", test.index)
    for predicted in names["from_pyg"], names["from_dgl"]:
        assert np.mean(predicted[rows] == test.to_numpy()) > 0.85
