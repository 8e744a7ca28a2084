"""Weights, tables of labels, and splits by a column or by time."""

import numpy as np
import pandas as pd
import pytest

import hetero_experts as hx
from hetero_experts import storage
from hetero_experts.data.readers import locate

NODES = "nodes: {user: {file: users.csv, id: id, features: [age]%s}}\n"
EDGES = (
    "edges: [{file: plays.csv, name: plays, source: {type: user, column: user},"
    " target: {type: song, column: song}%s}]\n"
)
USERS = "id,age,kind,fold\n1,20,a,Train\n2,30,b,train\n3,40,a,VAL\n4,50,b,test\n5,60,a,\n"
PLAYS = "user,song,count\n1,x,2\n1,x,0.5\n2,y,\n3,y,0\n4,y,3\n"


def write(folder, task, nodes="", edges="", **tables):
    folder.mkdir(exist_ok=True)
    for name, table in ({"users": USERS, "plays": PLAYS} | tables).items():
        text = table if isinstance(table, str) else table.to_csv(index=False)
        (folder / f"{name}.csv").write_text(text)
    (folder / "graph.yml").write_text(NODES % nodes + EDGES % edges + f"task: {task}\n")
    return folder / "graph.yml"


def classify(more=""):
    return f"{{classify: {{type: user, label: kind{more}}}}}"


def test_weights_add_up_and_blanks_and_zeros_are_counted(tmp_path):
    graph = hx.load_dataset(write(tmp_path, classify(), edges=", weight: count")).graph
    assert graph.edges["user", "plays", "song"].sum(axis=1).tolist() == [2.5, 0, 0, 3, 0]
    for fault in ("a blank weight", "a weight of 0"):
        assert f"user plays song: dropped 1 of 5 edges with {fault}." in graph.notes


def test_ids_that_pandas_wrote_as_floats_join_and_isolated_nodes_can_go(tmp_path):
    plays = pd.DataFrame({"user": [1, None, 4], "song": ["x", "x", "y"]})
    data = hx.load_dataset(write(tmp_path, classify(), ", isolated: drop", plays=plays))
    assert data.labels("all").to_dict() == {"1": "a", "4": "b"}
    assert "user: dropped 3 nodes that no edge mentions." in data.graph.notes


def test_a_column_divides_the_labels(tmp_path):
    data = hx.load_dataset(write(tmp_path, classify(", parts: fold")))
    parts = [data.labels(part).index.tolist() for part in ("train", "validation", "test")]
    assert parts == [["1", "2"], ["3"], ["4"]]


def test_labels_in_their_own_table_which_prediction_does_not_need(tmp_path):
    task = classify(", labels: {file: tags.csv, id: who}, multilabel: true")
    path = write(tmp_path, task, tags="who,kind\n1,a\n1,b\n2,a\n9,a\n")
    data = hx.load_dataset(path)
    assert data.labels("all").to_dict() == {"1": ["a", "b"], "2": ["a"]}
    assert any("dropped 1 of 4 labels" in note for note in data.graph.notes)
    (tmp_path / "tags.csv").unlink()
    assert locate(path).read_graph().fingerprint == data.graph.fingerprint


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"edges": ", weight: count", "plays": "user,song,count\n1,x,-1\n"}, "negative"),
        ({"edges": ", weight: song"}, "column 'song': weights must be numbers"),
        ({"task": classify(", parts: fold"), "users": USERS + "6,1,a,holdout\n"}, "'holdout'"),
        ({"task": classify(", parts: age")}, "would give the split away"),
        ({"task": classify(", parts: {test_from: 2020}")}, "needs a `time`"),
        ({"task": classify(", parts: {test_from: 99}"), "nodes": ", time: age"}, "no labelled"),
        (
            {"task": classify(", labels: {file: t.csv, id: i}"), "t": "i,kind\n1,a\n1,b\n"},
            "multilabel: true",
        ),
    ],
)
def test_what_would_be_misread_is_refused(tmp_path, arguments, message):
    with pytest.raises(hx.InputError, match=message):
        hx.load_dataset(write(tmp_path, **{"task": classify()} | arguments))


def history(future_seed):
    """Users join over 100 days and play their own kind's songs. Seeds differ from day 80 on."""

    def period(rng, joiners, days):
        users = pd.DataFrame({"id": joiners, "day": rng.integers(*days, len(joiners))})
        users["age"], users["kind"] = rng.integers(90, size=len(users)), users["id"] % 3
        players = rng.integers(joiners[-1] + 1, size=900)
        songs = 3 * rng.integers(days[1] // 3, size=900) + players % 3
        return users, pd.DataFrame(
            {"user": players, "song": songs, "day": rng.integers(*days, 900)}
        )

    periods = [
        period(np.random.default_rng(0), np.arange(90), (0, 80)),
        period(np.random.default_rng(future_seed), np.arange(90, 120 + future_seed), (80, 100)),
    ]
    users, plays = (pd.concat(parts) for parts in zip(*periods, strict=True))
    users.loc[users["id"] > 117 + future_seed, "kind"] = 7
    for table in (users, plays):
        table["day"] = pd.Timestamp("2024-01-01") + pd.to_timedelta(table["day"], unit="D")
    return {"users": users, "plays": plays}


@pytest.mark.parametrize(
    "task",
    [
        classify(", parts: {validation_from: 2024-03-01, test_from: 2024-03-21}"),
        "{link: {relation: plays, parts: {validation_from: 2024-03-01, test_from: 2024-03-21}}}",
    ],
)
def test_nothing_after_the_cut_reaches_a_model(project, task):
    learned = []
    for seed in (1, 2):
        path = write(project.path / "music", task, ", time: day", ", time: day", **history(seed))
        project.run("--params", f"dataset={path}")
        names = "training_graph", "encoders", "label_channels", "classifier"
        graph, *others = map(project.latest, names)
        learned.append([graph.fingerprint, *map(storage.fingerprint, others)])
    assert learned[0] == learned[1]
    assert not project.versions("pool.safetensors")

    data, metrics = hx.load_dataset(path), project.last_run().data.metrics
    assert len(data.graph.ids["user"]) <= 90 < len(data.whole.ids["user"])
    if "link" in task:
        plays = history(2)["plays"].astype({"user": str, "song": str})
        first = plays.groupby(["user", "song"])["day"].min()
        assert first[pd.MultiIndex.from_frame(data.pairs("test"))].min() >= pd.Timestamp(
            "2024-03-21"
        )
        table = pd.read_csv(project.versions("hope_predictions.csv")[-1]).query("label")
        assert (table["source"] % 3 == table["target"] % 3).all()
    else:
        assert data.labels("test").index.astype(int).min() == 90
        assert metrics["hope.micro_f1"] > 0.8


def test_a_column_divides_links_and_its_test_pairs_leave_the_graph(tmp_path):
    plays = history(1)["plays"].drop_duplicates(["user", "song"])
    plays["fold"] = np.where(np.arange(len(plays)) % 10, "train", "test")
    tables = {"users": history(1)["users"], "plays": plays}
    data = hx.load_dataset(write(tmp_path, "{link: {relation: plays, parts: fold}}", **tables))
    tested = set(
        plays.query("fold == 'test'")[["user", "song"]].astype(str).itertuples(False, None)
    )
    assert set(data.pairs("test").itertuples(False, None)) == tested
    assert tested.isdisjoint(data.pairs("train").itertuples(False, None))


def test_rows_with_a_blank_time_are_neither_learned_from_nor_tested_on(tmp_path):
    users = "id,age,kind,day\n1,20,a,1\n2,30,b,2\n3,40,a,\n4,50,b,9\n"
    plays = "user,song,day\n1,x,1\n1,x,9\n2,y,\n3,x,1\n4,x,9\n"
    task = classify(", parts: {test_from: 5}")
    data = hx.load_dataset(write(tmp_path, task, *[", time: day"] * 2, users=users, plays=plays))
    assert data.labels("test").index.tolist() == ["4"]
    assert data.graph.ids["user"].tolist() == ["1", "2"]
    assert data.graph.edges["user", "plays", "song"].toarray().tolist() == [[1], [0]]


def test_a_column_of_type_text_becomes_words(tmp_path):
    path = write(tmp_path, classify(), users='id,age,kind\n1,"Twenty, or 21",a\n2,,b\n')
    path.write_text(path.read_text().replace("[age]", "[{column: age, type: text}]"))
    words = hx.load_dataset(path).graph.attributes["user"]["age"]
    assert words.tolist() == [["21", "or", "twenty"], []]
