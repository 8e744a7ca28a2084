"""Kills, full disks, divergence and runs side by side leave nothing wrong behind."""

import errno
import itertools
import json
import os
import random
import shutil
import signal
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from alembic.operations import Operations
from kedro.framework.startup import bootstrap_project

import hetero_experts as hx
from hetero_experts import storage
from hetero_experts.learning.training import checkpoints
from hetero_experts.orchestration.session import Session
from hetero_experts.workflow.tracking import Tracker
from tests.processes import finish, start

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs fork and POSIX limits")
HOPE = "--pipelines", "hope"


def kill_after(process, seconds):
    process.join(seconds)
    process.kill()
    process.join()


def check_everything_stored(project):
    """Each version that exists is whole, and is what its record says."""
    for file in project.versions("*.safetensors"):
        value = storage.load(file)
        if file.parent.name != "checkpoints":
            record = json.loads(file.with_name("provenance.json").read_text())
            assert storage.fingerprint(value) == record["fingerprint"], file
    for file in project.versions("*_predictions.csv"):
        assert len(pd.read_csv(file)) == len(pd.read_parquet(file.with_suffix(".parquet"))) == 150
    for file in project.versions("report.html"):
        assert file.read_text().rstrip().endswith("</html>")


def test_kills_at_twenty_random_moments(project):
    Tracker(project.path)
    assert finish(start(os.getpid)) == 0
    started = time.monotonic()
    assert finish(start(project.run, *HOPE)) == 0
    duration, lots = time.monotonic() - started, random.Random(0)
    graph = hx.load_dataset(project.graph_yml).graph
    for moment in range(20):
        process = start(
            project.run, *HOPE, "--params", f"seed={moment + 2},split.seed={moment + 1}"
        )
        kill_after(process, duration * (moment + lots.random()) / 20)
        assert (
            len(hx.load_model(project.versions("model.safetensors")[-1].parent).predict(graph))
            == 150
        )
    check_everything_stored(project)
    assert len(project.versions("report.html")) < len(project.versions("graph.safetensors"))

    project.run("--pipelines", "prediction")
    project.run(*HOPE, "--only-missing-outputs")
    first, *_, last = project.versions("hope_predictions.csv")
    assert first.read_bytes() == last.read_bytes()


def die_while_setting_up(folder):
    add_column = Operations.add_column

    def add_and_die(*arguments, **options):
        add_column(*arguments, **options)
        os.kill(os.getpid(), signal.SIGKILL)

    Operations.add_column = add_and_die
    Tracker(folder)


def test_a_kill_within_a_migration_of_mlflows_first_set_up(tmp_path, monkeypatch):
    monkeypatch.delenv("MLFLOW_TRACKING_URI", raising=False)
    (process := start(die_while_setting_up, tmp_path)).join()
    assert process.exitcode == -signal.SIGKILL
    assert Tracker(tmp_path).start("after the kill", {}).id


def test_a_moved_project_keeps_its_runs_and_writes_only_to_its_new_folder(
    project, tmp_path, monkeypatch
):
    uri = Tracker(project.path).uri
    monkeypatch.delenv("MLFLOW_TRACKING_URI")
    shutil.copy(uri.removeprefix("sqlite:///"), project.path / "mlflow.db")
    project.run(*HOPE)
    assert list((project.path / "mlruns").rglob("report.html"))
    assert len(project.mlflow.search_experiments(filter_string="name LIKE 'hetero-experts%'")) == 2


def test_a_damaged_mlflow_store_is_named(project, monkeypatch):
    monkeypatch.delenv("MLFLOW_TRACKING_URI")
    monkeypatch.setattr("mlflow.store.db.utils.MAX_RETRY_COUNT", 1)
    (project.path / "mlflow.db").write_text("no database" * 100)
    assert "mlflow.db cannot serve MLflow" in project.run(fails=True)


def test_runs_at_once_each_give_what_they_give_alone(project, monkeypatch):
    monkeypatch.delenv("MLFLOW_TRACKING_URI")
    runs = [(*HOPE, "--params", f"seed={seed},split.seed={seed}") for seed in (1, 2)]
    for process in [start(project.run, *run) for run in runs]:
        assert finish(process) == 0
    for run in runs:
        project.run(*run)
    tables = [file.read_bytes() for file in project.versions("hope_predictions.csv")]
    assert set(tables[:2]) == set(tables[2:])
    assert tables[0] != tables[1]


def test_sessions_that_start_together_get_versions_of_their_own(project):
    bootstrap_project(project.path)
    together = threading.Barrier(8)

    def version(_):
        together.wait()
        return Session.create(project.path).session_id

    with ThreadPoolExecutor(8) as pool:
        assert len(set(pool.map(version, range(8)))) == 8


def save_past_the_size_limit(path):
    import resource

    resource.setrlimit(resource.RLIMIT_FSIZE, (10_000, 10_000))
    with pytest.raises(OSError, match="could not be written"):
        storage.save(np.zeros(10_000), path)


def test_a_write_that_the_system_refuses_is_an_os_error_and_keeps_the_old_file(tmp_path):
    storage.save("old", tmp_path / "file")
    assert finish(start(save_past_the_size_limit, tmp_path / "file")) == 0
    assert [storage.load(file) for file in tmp_path.iterdir()] == ["old"]


def test_a_full_disk_at_any_point_keeps_the_last_model(trained, monkeypatch):
    for fatal in (0, 5, 22, 33):
        calls = itertools.count()

        def fsync(_, calls=calls, fatal=fatal):
            if next(calls) >= fatal:
                raise OSError(errno.ENOSPC, "No space left on device")

        with monkeypatch.context() as patch:
            patch.setattr(os, "fsync", fsync)
            output = trained.run(*HOPE, "--params", f"split.seed={fatal + 1}", fails=True)
        assert "No space left" in output.splitlines()[-1]
    check_everything_stored(trained)
    assert not trained.versions("*.partial")
    trained.run("--pipelines", "prediction")


def test_training_is_not_lost_with_the_disk_that_was_to_hold_it(project, monkeypatch, caplog):
    def save(value, path, save=storage.save):
        if path.name == "classifier.safetensors":
            raise OSError(errno.ENOSPC, "No space left on device")
        save(value, path)

    monkeypatch.setattr(checkpoints, "SECONDS_BETWEEN_SAVES", 0)
    with monkeypatch.context() as patch:
        patch.setattr(storage, "save", save)
        project.run(*HOPE, fails=True)
    assert project.versions("*-1.safetensors")
    project.run(*HOPE)
    assert "from its checkpoint" in caplog.text
    assert not project.versions("*-1.safetensors")


def test_a_graph_never_meets_the_task_of_other_files(project):
    project.run("--pipelines", "ingestion", "--tags", "hope")
    papers = project.path / "library/papers.csv"
    pd.read_csv(papers)[::-1].to_csv(papers, index=False)
    project.run("--nodes", "target.read_dataset")
    project.versions("task.safetensors")[-1].unlink()  # as a kill between the two saves leaves it
    output = project.run("--nodes", "target.split_labels", fails=True)
    assert "Rerun --pipelines ingestion" in output


def test_the_version_before_a_truncated_model_still_predicts(trained):
    trained.run(*HOPE, "--params", "seed=2")
    os.truncate(damaged := trained.versions("model.safetensors")[-1], 5000)
    assert "delete its folder" in trained.run("--pipelines", "prediction", fails=True)
    shutil.rmtree(damaged.parent)
    trained.run("--pipelines", "prediction")
    first, _, last = (pd.read_csv(file) for file in trained.versions("hope_predictions.csv"))
    np.testing.assert_allclose(last["confidence"], first["confidence"], atol=1e-5)


@pytest.mark.parametrize(
    ("pipeline", "params", "model"),
    [
        ("hope", "hope.learning_rate=1e30", "classifier"),
        ("hope", "hope.learning_rate=1e30,hope.backbone=rgat,split.validation=0", "classifier"),
        ("choe", "pretraining.experts=attention,pretraining.learning_rate=1e30", "pool"),
        (
            "choe",
            "pretraining.experts=attention,pretraining.learning_rate=1e30,pretraining.epochs=1",
            "router",
        ),
        ("choe", "choe.classifier=linear,choe.learning_rate=1e38", "prompts"),
        ("baseline", "baseline.pretraining_learning_rate=1e30", "baseline_pretrained"),
        (
            "baseline",
            "baseline.pretraining_epochs=1,baseline.learning_rate=1e30",
            "baseline_adapted",
        ),
    ],
)
def test_a_loss_that_is_not_finite_stops_the_run_and_saves_no_model(
    project, pipeline, params, model
):
    output = project.run("--pipelines", pipeline, "--params", params, fails=True)
    assert "diverged" in output.splitlines()[-1]
    assert not project.versions(f"{model}.safetensors") + project.versions("model.safetensors")


def test_a_last_step_that_diverges_leaves_no_model_either():
    data = hx.generate("papers", 1e-4)
    model = hx.NodeClassifier(epochs=1, learning_rate=1e38, validation=0, batch_size=10_000)
    with pytest.raises(hx.InputError, match="diverged"):
        model.fit(data.graph, data.node_type, data.labels("train"))
