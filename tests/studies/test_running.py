"""Studies through `kedro run`, on a shared cluster."""

import os
import socket

import pandas as pd
import pytest
from mlflow import MlflowClient

from hetero_experts.workflow.studies import steps
from tests.processes import running, wait_for
from tests.studies.support import (
    family,
    finished_jobs,
    parent_id,
    results,
    write_study,
)

BOTH = {"method": ["hope", "choe"], "hope.head": ["linear", "hope"], "choe.shots": [1, 3]}


@pytest.fixture
def run_study(project, scheduler):
    def run_study(*arguments, fails=False, **content):
        where = "--params", f"cluster.scheduler={scheduler}"
        return project.run(*write_study(project, **content), *where, *arguments, fails=fails)

    return run_study


def test_a_study_shares_work_and_scores_as_single_runs_do(project, run_study):
    output = run_study(axes=BOTH, seeds=[1, 2])
    table = results(project)
    assert len(table) == 8
    assert (
        table[["parameters", "training_seconds", "inference_seconds", "peak_megabytes"]] > 0
    ).all(axis=None)
    shared = {"read_dataset": 2, "propagate_features": 1, "pretrain": 2, "fit_router": 2}
    assert {name: len(finished_jobs(project, name)) for name in shared} == shared

    parent, children = family(project.mlflow, parent_id(output))
    assert parent.info.status == "FINISHED"
    attached = {file.path for file in project.mlflow.list_artifacts(parent.info.run_id)}
    assert attached == {"report.html", "results.csv", "tables.md", "tables.tex"}
    assert len({child.info.run_name for child in children}) == 8
    assert all(BOTH.keys() <= child.data.params.keys() for child in children)
    logged = sorted(child.data.metrics["macro_f1"] for child in children)
    assert logged == pytest.approx(sorted(table["macro_f1"]))

    project.run("--params", "hope.head=linear,choe.shots=3,seed=2")
    single = project.last_run().data.metrics
    row = table.query("seed == 2").set_index("configuration")["macro_f1"]
    assert row["hope, head=linear"] == pytest.approx(single["hope.macro_f1"])
    assert row["choe, shots=3"] == pytest.approx(single["choe.macro_f1"])


def test_only_changed_settings_or_data_are_computed_again(project, run_study):
    first = run_study(seeds=[1])
    before = finished_jobs(project)
    again = run_study("--params", "cluster.scheduler=never-asked", seeds=[1])
    assert finished_jobs(project) == before
    assert parent_id(again) == parent_id(first)
    assert len(family(project.mlflow, parent_id(again))[1]) == 1

    run_study(seeds=[1], base={"hope.epochs": 2})
    assert results(project)["epochs"].item() == 2
    assert len(finished_jobs(project, "propagate_features")) == 1
    topics = project.path / "library/topics.csv"
    pd.read_csv(topics)[1:].to_csv(topics, index=False)
    run_study(seeds=[1], base={"hope.epochs": 2})
    assert len(finished_jobs(project, "propagate_features")) == 2


def test_changed_code_is_not_served_from_the_cache_or_run_by_an_old_worker(
    project, run_study, monkeypatch
):
    run_study(seeds=[1])
    monkeypatch.setattr(steps, "code_fingerprint", lambda: "edited")
    monkeypatch.setattr(
        "hetero_experts.workflow.studies.cluster.code_fingerprint", lambda: "edited"
    )
    run_study(seeds=[1], fails=True)
    assert "other hetero-experts code" in results(project)["error"].item()


def test_failed_runs_are_recorded_left_out_of_tables_and_retried(project, run_study):
    axes = {"dataset": ["graph.yml", "later/graph.yml"], "choe.shots": [2, 500]}
    study = {"base": {"method": "choe"}, "axes": axes, "seeds": [1]}
    output = run_study(fails=True, **study)
    assert "3 of 4 runs failed" in output
    table = results(project)
    assert table["status"].tolist() == ["completed", "failed", "failed", "failed"]
    assert "Lower choe.shots" in table["error"][1]
    assert "There is no file" in table["error"][2]
    assert "shots=500" not in project.versions("tables.md")[-1].read_text()
    assert "Lower choe.shots" in project.versions("report.html")[-1].read_text()

    parent, children = family(project.mlflow, parent_id(run_study(fails=True, **study)))
    assert parent.info.status == "FAILED"
    assert sorted(child.info.status for child in children) == ["FAILED"] * 3 + ["FINISHED"]


def test_a_damaged_job_fails_once_and_is_then_recomputed(project, run_study):
    run_study(seeds=[1])
    (receipt,) = finished_jobs(project, "propagate_features")
    os.truncate(receipt.with_name("0.safetensors"), 100)
    run_study(seeds=[2], fails=True)
    assert "damaged" in results(project)["error"].item()
    run_study(seeds=[2])


@pytest.mark.draws_charts
def test_a_search_prunes_resumes_and_writes_settings_that_kedro_runs(project, run_study):
    ranges = {
        "hope.learning_rate": {"low": 1e-6, "high": 0.1, "log": True},
        "hope.head": ["hope", "mlp"],
    }
    study = {"base": {"hope.epochs": 4}, "seeds": [1, 2]}
    run_study(search={"trials": 4, "parallel": 2, "ranges": ranges}, **study)
    before = finished_jobs(project)
    study["search"] = {"trials": 8, "parallel": 2, "ranges": ranges}
    output = run_study(**study)
    assert before.items() < finished_jobs(project).items()

    table, trials = results(project), project.latest("outcome").trials
    assert len(finished_jobs(project, "train_classifier")) == len(table)
    assert {"complete", "pruned"} == set(trials["state"])
    assert table.groupby("trial").size().tolist() == [
        1 + (s == "complete") for s in trials["state"]
    ]
    best = table.groupby("trial").filter(lambda runs: len(runs) == 2)
    best = best.groupby("trial")["validation_macro_f1"].mean().idxmax()
    assert set(table.dropna(subset="macro_f1")["trial"]) == {1, best}
    assert not any(
        "macro_f1" in c.data.metrics for c in family(project.mlflow, parent_id(output))[1]
    )

    project.run("--config", str(project.versions("best.yml")[-1]))
    expected = table.query(f"trial == {best} and seed == 1").iloc[0]
    run = project.last_run().data
    assert float(run.params["hope.learning_rate"]) == pytest.approx(expected["hope.learning_rate"])
    assert run.metrics["hope.macro_f1"] == pytest.approx(expected["macro_f1"])


def test_test_labels_do_not_steer_a_search(project, run_study, tmp_path):
    """On a generated HGB folder, whose test labels have a file of their own."""
    folder = project.path / "library/hgb"
    folder.mkdir()
    (folder / "node.dat").write_text("".join(f"{n}\t\t{int(n >= 90)}\n" for n in range(99)))
    links = [(n, 90 + (n % 3 if n % 4 else n % 7)) for n in range(90)]
    (folder / "link.dat").write_text("".join(f"{a}\t{b}\t0\t1\n" for a, b in links))
    (folder / "label.dat").write_text("".join(f"{n}\t\t0\t{n % 3}\n" for n in range(60)))
    search = {"trials": 4, "parallel": 1, "ranges": {"hope.dropout": {"low": 0, "high": 0.9}}}
    found = []
    for shift in (0, 1):
        lines = (f"{n}\t\t0\t{(n + shift) % 3}\n" for n in range(60, 90))
        (folder / "label.dat.test").write_text("".join(lines))
        run_study(base={"dataset": "hgb", "hope.epochs": 3}, seeds=[1], search=search)
        found.append((project.latest("outcome").trials, results(project)["macro_f1"][0]))
    pd.testing.assert_frame_equal(found[0][0], found[1][0])
    assert found[0][1] != found[1][1]


def test_a_study_is_tracked_on_an_mlflow_server(project, run_study, tmp_path, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as placeholder:
        port = placeholder.getsockname()[1]

    def answers():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    monkeypatch.delenv("MLFLOW_TRACKING_URI")
    monkeypatch.setenv("MLFLOW_SERVER_ENABLE_JOB_EXECUTION", "false")
    server = ["mlflow", "server", "--host", "127.0.0.1", "--port", port, "--workers", 1]
    with running(*server, "--backend-store-uri", "sqlite:///server.db", cwd=tmp_path):
        wait_for(answers)
        monkeypatch.setenv("MLFLOW_TRACKING_URI", f"http://127.0.0.1:{port}")
        parent, children = family(MlflowClient(), parent_id(run_study(seeds=[1, 2])))
        assert [run.info.status for run in (parent, *children)] == ["FINISHED"] * 3
        assert "report.html" in {
            file.path for file in MlflowClient().list_artifacts(parent.info.run_id)
        }
    assert not (project.path / "mlflow.db").exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--pipelines study --params study=smok", "Did you mean 'smoke'"),
        ("--pipelines study --params study=my/own.yml", "There is no study file"),
        ("--pipelines study --params cluster.worker=2", "Did you mean 'workers'"),
        ("--pipelines study,hope", "whole and alone"),
        ("--params study=smoke", "only with --pipelines study"),
    ],
)
def test_a_mistake_gets_a_short_message(project, arguments, message):
    assert message in project.run(*arguments.split(), fails=True)


@pytest.mark.draws_charts
def test_baselines_share_shots_with_choe_and_one_pretraining_among_targets(project, run_study):
    dgi = {"method": "baseline", "baseline.pretraining_epochs": 2, "baseline.epochs": 5}
    run_study(
        base={"method": "choe"},
        axes={"dataset": ["graph.yml", "../archive/graph.yml"], "choe.shots": [1, 3]},
        variants={"default": {}, "DGI": dgi | {"baseline.name": "dgi", "seeds": [1]}},
        seeds=[1],
        baseline={"variant": "default"},
    )
    shared = {"pretrain_baseline": 1, "adapt_baseline": 4, "choose_shots": 4}
    assert {name: len(finished_jobs(project, name)) for name in shared} == shared
    assert "| DGI, shots=3 | default, shots=3 |" in project.versions("tables.md")[-1].read_text()
    report = project.versions("report.html")[-1].read_text()
    assert "choe.shots on graph.yml" in report
    assert ">DGI</text>" in report


def test_a_search_on_a_fixed_split_reports_what_a_single_run_does(project, run_study):
    base = {"method": "baseline", "choe.protocol": "split", "baseline.pretraining_epochs": 2}
    ranges = {"baseline.epochs": {"low": 2, "high": 20}}
    run_study(base=base, seeds=[1], search={"trials": 2, "ranges": ranges})
    best = results(project).query("configuration.str.contains('best')").iloc[0]
    project.run("--config", str(project.versions("best.yml")[-1]))
    single = project.last_run().data.metrics
    for name in ("macro_f1", "validation_macro_f1"):
        assert best[name] == pytest.approx(single[f"baseline.{name}"])
