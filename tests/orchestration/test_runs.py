"""Whole runs: what they store, print and track."""

import os
import signal
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import f1_score

import hetero_experts as hx
from hetero_experts.pipeline_registry import register_pipelines
from hetero_experts.pipelines import DEFAULT_METHODS, STAGES
from hetero_experts.workflow.tracking import Tracker
from tests.generated import write_library
from tests.processes import finish, wait_for
from tests.project import nodes_run


def test_every_node_has_one_stage_and_a_method():
    pipelines = register_pipelines()
    for node in pipelines["__default__"].nodes:
        assert len(node.tags & set(STAGES)) == 1
        assert node.tags & set(DEFAULT_METHODS)
    assert not any(name.startswith(("source.", "choe.p")) for name in pipelines["hope"].datasets())
    assert "target.split" not in pipelines["training"].only_nodes_with_tags("hope").inputs()
    for name in ("__default__", *STAGES):
        assert all(node.namespace != "baseline" for node in pipelines[name].nodes)


def test_the_default_run_on_the_packaged_graphs(project, monkeypatch):
    """The real command, from a subfolder, with no tracking address set."""
    monkeypatch.delenv("MLFLOW_TRACKING_URI")
    (project.path / "conf/local/globals.yml").unlink()
    command = [sys.executable, "-m", "kedro", "run", "--params", "hope.epochs=5"]
    folder = project.path / "library"
    output = subprocess.check_output(command, cwd=folder, stderr=subprocess.STDOUT, text=True)
    assert len(output.splitlines()) < 90, output
    assert "Test scores" in "".join(output.splitlines()[-17:])
    assert [path.parent for path in project.path.rglob("mlflow.db")] == [project.path]
    metrics = project.last_run().data.metrics
    assert metrics["hope.micro_f1"] > 0.9
    assert metrics["choe.macro_f1"] > 2 * metrics["choe.majority_macro_f1"]


@pytest.mark.draws_charts
def test_predictions_scores_report_and_tracking_agree(project):
    output = project.run()
    run = project.last_run()
    truth = pd.read_csv(project.path / "library/papers.csv", index_col="doi")["field"]
    tables = {m: pd.read_csv(project.versions(f"{m}_predictions.csv")[0]) for m in DEFAULT_METHODS}
    for table in tables.values():
        assert table.columns.tolist() == ["id", "prediction", "confidence", "split"]
        assert table["id"].tolist() == truth.index.tolist()
        assert (table["split"] == "unlabelled").tolist() == truth.isna().tolist()
    assert tables["choe"]["split"].value_counts()["train"] == 15
    test = tables["hope"].query("split == 'test'")
    macro_f1 = f1_score(truth[test["id"]], test["prediction"], average="macro")
    assert run.data.metrics["hope.macro_f1"] == pytest.approx(macro_f1)

    assert output.index("Degrees") < output.index("Channels") < output.index("train_classifier")
    report = project.versions("report.html")[0].read_text()
    for text in (output, report):
        assert f"{macro_f1:.4f}" in text
        assert f"{run.data.metrics['choe.macro_f1']:.4f}" in text
        assert "majority class" in text
    assert "hope.low_degree_macro_f1" in run.data.metrics
    for title in (
        "Reliability",
        "not calibrated",
        "Class balance",
        "Channels",
        "by degree",
        "by class frequency",
        "Prototype cosines",
        "Learning curves",
        "Confusion",
        "Expert load",
        "Routing",
        "Meta-path weights",
    ):
        assert title in report

    assert run.info.status == "FINISHED"
    assert (run.data.params["hope.epochs"], run.data.params["routing.balance"]) == ("15", "1.0")
    assert (
        run.data.tags["version.hope.classifier"] == project.versions("report.html")[0].parent.name
    )
    assert {"fingerprint.target.files", "fingerprint.source.graph"} <= run.data.tags.keys()
    curve = project.mlflow.get_metric_history(run.info.run_id, "hope.classifier.validation_loss")
    expected = project.latest("classifier").history["validation_loss"].to_dict()
    assert {point.step: point.value for point in curve} == expected
    attached = {file.path for file in project.mlflow.list_artifacts(run.info.run_id)}
    assert attached == {"report.html", "hope_predictions.csv", "choe_predictions.csv"}


def test_kedro_and_python_give_the_same_results(project):
    project.run("--params", "choe.trials=1")
    data, source = hx.load_dataset(project.graph_yml), hx.load_dataset(project.path / "archive")
    model = hx.NodeClassifier(hidden_dim=32, epochs=15, learning_rate=0.01)
    model.fit(data.graph, "paper", data.labels("train"), data.labels("validation"))
    np.testing.assert_allclose(model.predict_proba(data.graph), project.latest("probabilities"))

    table = pd.read_csv(project.versions("choe_predictions.csv")[0], index_col="id")
    pool = hx.ExpertPool(feature_dim=16, hidden_dim=16, epochs=2).fit(source.graph, "paper")
    shots = data.labels("all")[table.query("split == 'train'").index]
    few = hx.FewShotClassifier(pool).fit(data.graph, "paper", shots)
    np.testing.assert_allclose(
        few.predict_proba(data.graph).max(axis=1), table["confidence"], atol=1e-4
    )
    rest = table.query("split == 'test'")
    accuracy = (rest["prediction"] == data.labels("all")[rest.index]).mean()
    assert project.last_run().data.metrics["choe.micro_f1"] == pytest.approx(accuracy)


def test_a_graph_can_be_its_own_source_and_runners_do_not_matter(project):
    same = f"source={project.graph_yml}"
    project.run("--params", same)
    project.run("--params", same, "--runner", "ThreadRunner")
    for method in DEFAULT_METHODS:
        first, second = project.versions(f"{method}_predictions.csv")
        assert first.read_bytes() == second.read_bytes()


def test_a_multi_label_task_skips_choe_or_refuses_it(project, caplog):
    write_library(project.graph_yml.parent, multilabel=True)
    refusal = project.run("--pipelines", "choe", fails=True)
    assert "this task is multi-label" in refusal
    assert not nodes_run(refusal)
    for arguments in ([], ["--pipelines", "training,evaluation"]):
        assert not any(name.startswith("choe") for name in nodes_run(project.run(*arguments)))
    assert "Skipping CHoE" in caplog.text
    predictions = pd.read_csv(project.versions("hope_predictions.csv")[-1])
    assert "physics|science" in set(predictions["prediction"])


@pytest.mark.draws_charts
def test_users_text_stays_text_in_the_report(project):
    papers = project.path / "library/papers.csv"
    papers.write_text(papers.read_text().replace("maths", "<script>alert(1)</script>"))
    project.run()
    report = project.versions("report.html")[0].read_text()
    assert "&lt;script&gt;alert(1)" in report
    assert "<script" not in report


def test_a_failed_run_reads_failed_and_loses_nothing(trained):
    before = trained.stored_files()
    trained.graph_yml.write_text(trained.graph_yml.read_text().replace("pages", "page_count"))
    output = trained.run("--pipelines", "hope", fails=True)
    assert "page_count" in output
    assert len(output.splitlines()) == 1
    assert trained.last_run().info.status == "FAILED"
    assert trained.stored_files() == before


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
@pytest.mark.parametrize("interruption", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_run_reads_killed(project, interruption):
    endless = "hope.epochs=1000000,hope.patience=1000000"
    with project.start("--pipelines", "hope", "--params", endless) as process:
        wait_for(lambda: "propagate_features" in project.log.read_text())
        os.kill(process.pid, interruption)
        assert finish(process) not in (0, None)
    assert project.last_run().info.status == "KILLED"
    assert not project.versions("classifier.safetensors")


def test_a_relative_store_lies_in_the_project_folder(project, monkeypatch):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", "sqlite:///relative.db")
    monkeypatch.chdir(project.path / "library")
    Tracker(project.path)
    assert [path.parent for path in project.path.rglob("relative.db")] == [project.path]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--params", "trian.x=1"], "Unknown setting 'trian'"),
        (["--params", "datset=planes"], "Did you mean 'dataset'"),
        (["--params", "epochs=3"], "Valid names: hope.epochs, pretraining.epochs"),
        (["--params", "hope.head=moe", "--params", "seed=2"], "Valid names: hope, linear, mlp"),
        (["--params", "baseline.name=dgl"], "Did you mean 'dgi'"),
        (["--params", "dataset=plane"], "Did you mean 'planes'"),
        (["--params", "source=007"], "Unknown data set '007'"),
        (["--params", "dataset=../../x"], "There is no file or folder"),
        (["--params", "metapaths.target=[paper-autor,paper-topic]"], "Did you mean 'author'"),
        (["--pipelines", "hopes"], "Did you mean 'hope'"),
        (["--tags", "cho"], "Did you mean 'choe'"),
        (["--from-nodes", "train_classifier"], "Did you mean 'hope.train_classifier'"),
        (["--pipelines", "choe_pretraining", "--tags", "hope"], "No node matches"),
        (["--load-versions", "hope.classifier:yesterday"], "Unknown version of hope.classifier"),
    ],
)
def test_a_mistake_gets_a_short_message(project, arguments, message):
    assert message in project.run(*arguments, fails=True).splitlines()[-1]


def test_the_dataset_is_refused_in_a_parameters_file(project):
    (project.path / "conf/local/parameters.yml").write_text("dataset: planes")
    assert "globals.yml" in project.run(fails=True)


def test_params_add_to_those_of_a_config_file(project):
    (project.path / "run.yml").write_text("run: {params: {split: {seed: 4, test: 0.3}}}")
    project.run("--config", "run.yml", "--params", "split.seed=5", "--pipelines", "ingestion")
    params = project.last_run().data.params
    assert (params["split.seed"], params["split.test"]) == ("5", "0.3")


@pytest.mark.parametrize("obstacle", ["choe.shots=500", "metapaths.target=paper-author"])
def test_a_graph_that_does_not_suit_choe_still_gets_hope(project, caplog, obstacle):
    output = project.run("--params", obstacle)
    assert "Skipping CHoE. CHoE needs" in caplog.text
    assert "choe.pretrain_experts" not in nodes_run(output)
    assert "HOPE on sehgnn" in project.versions("report.html")[0].read_text()
    assert "CHoE needs" in project.run("--pipelines", "choe", "--params", obstacle, fails=True)
