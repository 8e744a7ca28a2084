import ast
import json
import sys
from importlib.metadata import packages_distributions
from pathlib import Path
from urllib.error import HTTPError

import mlflow
import numpy as np
import pandas as pd
import pytest
from mlflow.exceptions import MlflowException

import hetero_experts as hx
from benchmarks.serving import post, served
from hetero_experts.workflow.serving import log_pyfunc, save_pyfunc
from hetero_experts.workflow.tracking import Tracker
from tests import generated

AWKWARD = {"doi-000": "007", "doi-001": "7", "doi-002": "NA"}
CLASSES = {"biology": "id", "maths": "confidence", "physics": "prediction"}
COLUMNS = ["id", "prediction", "confidence", "calibrated"]


@pytest.fixture(autouse=True)
def _import_path(monkeypatch):
    """MLflow puts each loaded model's code first on the path."""
    monkeypatch.setattr(sys, "path", list(sys.path))


@pytest.fixture(scope="module")
def papers():
    """A classifier and its graph, with ids that look like numbers and classes like columns."""
    tables = [table.replace({"doi": AWKWARD}) for table in generated.library_tables()]
    graph, labels = generated.graph_of(*tables), tables[0].set_index("doi")["field"].map(CLASSES)
    return hx.NodeClassifier(epochs=2).fit(graph, "paper", labels), graph


@pytest.fixture(scope="module")
def folder(papers, tmp_path_factory):
    path = tmp_path_factory.mktemp("my models") / "papers"
    save_pyfunc(*papers, path)
    return path


@pytest.fixture(scope="module")
def pool():
    return hx.ExpertPool(epochs=1).fit(generated.league(), "player")


@pytest.fixture
def store(mlflow_uri, tmp_path, monkeypatch):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", mlflow_uri)
    monkeypatch.chdir(tmp_path)
    return Tracker(tmp_path)


def reloaded(model, graph, path):
    save_pyfunc(model, graph, path)
    return mlflow.pyfunc.load_model(str(path))


def assert_as_in_python(answer, model, graph, ids):
    expected = model.predict_proba(graph, ids)
    names = [f"probability_{name}" for name in model.classes]
    assert answer.columns.tolist() == COLUMNS + names
    assert answer["id"].tolist() == ids
    assert answer["prediction"].tolist() == model.predict(graph, ids).tolist()
    assert (answer["calibrated"] == model.calibrated).all()
    np.testing.assert_allclose(answer[names], expected, atol=1e-6)


def types_of(schema):
    return {column.name: getattr(column.type, "name", column.type) for column in schema.inputs}


def test_a_folder_holds_only_arrays_and_text(folder):
    files = [file for file in folder.rglob("*") if file.is_file() and file.suffix != ".pyc"]
    arrays = {file.name for file in files if file.suffix == ".safetensors"}
    assert arrays == {"model.safetensors", "graph.safetensors"}
    for file in files:
        if file.name not in arrays:
            file.read_text(encoding="utf-8")  # a pickle begins with a byte that UTF-8 cannot
    assert "pickle" not in (folder / "MLmodel").read_text()


def test_the_requirements_are_what_the_bundled_code_imports(folder):
    waiting, seen, outside = ["hetero_experts.workflow.serving"], set(), set()
    while waiting:
        name = waiting.pop()
        place = folder.joinpath("code", *name.split("."))
        file = place / "__init__.py" if place.is_dir() else place.with_suffix(".py")
        if not name.startswith("hetero_experts"):
            outside.add(name.partition(".")[0])
        elif name not in seen and file.exists():
            seen.add(name)
            waiting.append(name.rpartition(".")[0] or name)
            for statement in ast.parse(file.read_text(encoding="utf-8")).body:
                if isinstance(statement, ast.Import | ast.ImportFrom):
                    prefix = f"{statement.module}." if hasattr(statement, "module") else ""
                    waiting += [prefix + alias.name for alias in statement.names]
                    waiting += [statement.module] if prefix else []
    pins = dict(line.split("==") for line in (folder / "requirements.txt").read_text().split())
    owners = packages_distributions()
    imported = outside - sys.stdlib_module_names
    assert "torch" in imported
    assert {name for name in imported if not pins.keys() & owners[name]} == set()
    assert "hetero-experts" not in pins
    assert not any("+" in version for version in pins.values())


def test_a_classifier_answers_as_its_signature_says(papers, folder):
    loaded, ids = mlflow.pyfunc.load_model(str(folder)), ["NA", "7", "007", "7"]
    answer = loaded.predict(pd.DataFrame({"id": ids}))
    assert_as_in_python(answer, *papers, ids)
    np.testing.assert_array_equal(answer["confidence"], answer.iloc[:, 4:].max(axis=1))
    assert types_of(loaded.metadata.signature.inputs) == {"id": "string"}
    outputs = types_of(loaded.metadata.signature.outputs)
    assert list(outputs) == answer.columns.tolist()
    assert list(outputs.values()) == ["string", "string", "double", "boolean"] + ["double"] * 3
    pd.testing.assert_frame_equal(loaded.predict({"id": ids}), answer)
    assert loaded.predict(pd.DataFrame({"id": ids})[:0]).shape == (0, 7)


def test_several_labels_come_as_lists(tmp_path):
    tables = generated.library_tables()
    graph, labels = generated.graph_of(*tables), tables[0].set_index("doi")["fields"].str.split("|")
    model = hx.NodeClassifier(epochs=2).fit(graph, "paper", labels)
    loaded, ids = reloaded(model, graph, tmp_path), labels.index[::-7].tolist()
    assert_as_in_python(loaded.predict(pd.DataFrame({"id": ids})), model, graph, ids)
    assert loaded.metadata.signature.outputs.to_dict()[1]["type"] == "array"


def test_a_few_shot_classifier_keeps_whole_numbers(pool, tmp_path):
    graph = generated.league()
    model = hx.FewShotClassifier(pool).fit(graph, "player", pd.Series(np.arange(12) % 3))
    loaded, ids = reloaded(model, graph, tmp_path), [70, 0, 7]
    assert_as_in_python(loaded.predict(pd.DataFrame({"id": ids})), model, graph, ids)
    assert types_of(loaded.metadata.signature.inputs) == {"id": "long"}
    assert types_of(loaded.metadata.signature.outputs)["prediction"] == "long"
    with pytest.raises(MlflowException, match=r"no 'player' with the id 80\."):
        loaded.predict(pd.DataFrame({"id": [7, 80]}))


@pytest.mark.parametrize(("relation", "backbone"), [("plays", "sehgnn"), ("knows", "hgamlp")])
def test_a_link_predictor_scores_pairs_and_recommends(relation, backbone, tmp_path):
    graph = generated.listening_graph(*generated.listening_tables())
    model = hx.LinkPredictor(backbone, epochs=1).fit(graph, relation)
    loaded, best = reloaded(model, graph, tmp_path), model.recommend(graph, ["u9", "u2"], k=3)
    pairs = best[["source", "target"]][::-1]
    expected = pairs.assign(probability=model.predict_proba(graph, pairs)).reset_index(drop=True)
    pd.testing.assert_frame_equal(loaded.predict(pairs), expected, atol=1e-6)
    sources = pd.DataFrame({"source": ["u9", "u2"]})
    pd.testing.assert_frame_equal(loaded.predict(sources, {"k": 3}), best)
    assert len(loaded.predict(sources)) == 20
    with pytest.raises(MlflowException, match="k must be a whole number of at least 1"):
        loaded.predict(sources, {"k": 0})
    with pytest.raises(MlflowException, match="with the id 'nothing'"):
        loaded.predict(pairs.assign(target="nothing"))
    with pytest.raises(MlflowException, match="as many targets as sources"):
        loaded.predict({"source": ["u9"], "target": pairs["target"].tolist()})


def test_what_could_not_be_served_is_not_saved(papers, pool, folder, tmp_path):
    model, graph = papers
    other = hx.Graph.from_frames(edges={("paper", "cites", "paper"): pd.DataFrame([["7", "NA"]])})
    for arguments, message in [
        ((pool, graph), "makes no predictions"),
        ((hx.NodeClassifier(), graph), "not fitted"),
        ((model, "graph.yml"), "must be a Graph"),
        ((model, generated.league()), "paper"),
        ((model, other), "written_by"),
    ]:
        with pytest.raises(hx.InputError, match=message):
            save_pyfunc(*arguments, tmp_path / "model")
    assert not (tmp_path / "model").exists()
    with pytest.raises(hx.InputError, match="new or empty folder"):
        save_pyfunc(model, graph, folder)


def test_a_run_logs_to_its_own_store_and_leaves_no_state(papers, store, tmp_path, monkeypatch):
    monkeypatch.delenv("MLFLOW_TRACKING_URI")
    last = mlflow.last_active_run
    before = last() and last().info.run_id
    with store.track("serving", {}) as run:
        uri = run.log_model("hope", *papers)
    assert (last() and last().info.run_id) == before
    assert not mlflow.is_tracking_uri_set()
    assert list(tmp_path.iterdir()) == []

    monkeypatch.setenv("MLFLOW_TRACKING_URI", store.uri)
    (output,) = mlflow.get_run(run.id).outputs.model_outputs
    logged = mlflow.get_logged_model(output.model_id)
    assert (logged.model_uri, logged.name, logged.status) == (uri, "hope", "READY")
    mlflow.register_model(uri, "papers")
    answer = mlflow.pyfunc.load_model("models:/papers/1").predict(pd.DataFrame({"id": ["7"]}))
    assert_as_in_python(answer, *papers, ["7"])


def test_a_model_that_cannot_be_written_is_marked_as_failed(papers, pool, store):
    with pytest.raises(hx.InputError), store.track("serving", {}) as run:
        run.log_model("pool", pool, papers[1])
    found = mlflow.MlflowClient().search_logged_models([store.experiment], "name = 'pool'")
    assert [model.status for model in found] == ["FAILED"]


def test_python_logs_under_the_active_run_or_one_of_its_own(papers, store, monkeypatch):
    monkeypatch.setenv("MLFLOW_EXPERIMENT_ID", store.experiment)
    with mlflow.start_run() as run:
        log_pyfunc(*papers, "first", registered_model_name="fields")
        assert mlflow.active_run() is run
    log_pyfunc(*papers, registered_model_name="fields")
    assert mlflow.active_run() is None
    first, second = (mlflow.models.get_model_info(f"models:/fields/{n}").run_id for n in (1, 2))
    assert first == run.info.run_id != second


@pytest.fixture(scope="module")
def server(papers, mlflow_uri, tmp_path_factory):
    """The address of a real server, for a model that a run logged."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MLFLOW_TRACKING_URI", mlflow_uri)
        with Tracker(tmp_path_factory.mktemp("project")).track("serving", {}) as run:
            uri = run.log_model("hope", *papers)
        with served(uri) as address:
            yield address


def test_the_server_answers_by_id_and_names_an_unknown_one(papers, server):
    ids = ["7", "NA", "007"]
    for request in (
        {"inputs": ids},
        {"inputs": {"id": ids}},
        {"dataframe_records": [{"id": each} for each in ids]},
        {"dataframe_split": {"columns": ["id"], "data": [[each] for each in ids]}},
    ):
        assert_as_in_python(pd.DataFrame(post(server, request)), *papers, ids)
    assert_as_in_python(pd.DataFrame(post(server, "id\n007\n7\n")), *papers, ["007", "7"])

    for request, message in [
        ({"inputs": ["7", "07"]}, "no 'paper' with the id '07'."),
        ({"dataframe_records": [{"id": None}]}, "has a blank"),
        ({"dataframe_records": [{"doi": "7"}]}, "missing inputs ['id']"),
        ("id\nNA\n", "send such ids as JSON"),
    ]:
        with pytest.raises(HTTPError) as refusal:
            post(server, request)
        body = refusal.value.read().decode()
        assert refusal.value.code == 400
        assert message in json.loads(body)["message"]
        assert not any(leak in body for leak in ("Traceback", ".py", str(Path(sys.prefix))))
