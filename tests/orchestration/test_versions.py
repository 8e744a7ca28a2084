"""Partial runs on stored artifacts, and the ways in which versions could be mixed up."""

import os
import shutil

import pandas as pd
import pytest

from hetero_experts.orchestration.datasets import Table
from hetero_experts.pipelines import STAGES
from tests.project import nodes_run

HOPE = "--pipelines", "hope"
EVALUATE = "--pipelines", "evaluation", "--tags", "hope"


def drop_an_edge(project):
    path = project.path / "library/authorship.csv"
    pd.read_csv(path)[1:].to_csv(path, index=False)


@pytest.mark.draws_charts
def test_stages_run_one_by_one_and_alone_to_the_same_result(project):
    project.run()
    for stage in STAGES:
        output = project.run("--pipelines", stage)
        assert {line.split()[0] for line in output.splitlines() if line.endswith(" s")} == {stage}
        if stage == "ingestion":
            shutil.rmtree(project.path / "library")
    for name in ("hope_predictions.csv", "choe_predictions.csv", "report.html"):
        whole, staged = project.versions(name)
        assert whole.read_bytes() == staged.read_bytes()


def test_a_run_can_stop_at_a_node_and_go_on_from_it(project):
    first = nodes_run(project.run("--to-nodes", "hope.train_classifier"))
    assert "hope.propagate_labels" in first
    assert not project.versions("report.html")
    second = nodes_run(
        project.run(*HOPE, "--from-nodes", "hope.train_classifier", "--params", "seed=2")
    )
    assert first & second == {"hope.train_classifier"}
    assert project.versions("report.html")


def test_a_missing_input_names_the_stages_to_run(project):
    project.run(*HOPE, "--tags", "ingestion")
    output = project.run("--pipelines", "training", "--tags", "hope", fails=True)
    assert "First run --pipelines metapaths,embeddings --tags hope" in output


def test_a_report_leaves_out_what_an_earlier_run_found(project):
    project.run()
    project.run(*HOPE)
    both, only_hope = (path.read_text() for path in project.versions("report.html"))
    assert "Routing weights" in both
    assert "Routing weights" not in only_hope


def test_an_old_version_is_evaluated_with_what_it_was_made_from(project):
    project.run(*HOPE, "--params", "hope.head=linear")
    drop_an_edge(project)
    project.run(*HOPE)
    old = project.versions("classifier.safetensors")[0].parent.name
    project.run(*EVALUATE, "--load-versions", f"hope.classifier:{old}")
    first, second, again = (path.read_bytes() for path in project.versions("hope_predictions.csv"))
    assert first == again != second
    run = project.last_run()
    assert (run.data.params["hope.head"], run.data.tags["version.target.graph"]) == ("linear", old)


def test_evaluation_alone_reports_the_stored_settings_unless_told_otherwise(project):
    project.run(*HOPE, "--params", "preset=paper,seed=7")
    project.run(*EVALUATE)
    assert "Preset paper, seed 7" in project.versions("report.html")[-1].read_text()
    assert project.last_run().data.params["preset"] == "paper"
    assert "made with seed=7" in project.run(*EVALUATE, "--params", "seed=8", fails=True)


def test_new_features_never_meet_an_old_model(trained):
    trained.run(
        "--pipelines", "embeddings", "--tags", "hope", "--params", "embeddings.embedding_dim=3"
    )
    assert "Rerun --pipelines training --tags hope" in trained.run(*EVALUATE, fails=True)


@pytest.mark.parametrize("stages", [["ingestion", "training"], ["ingestion,training"]])
def test_new_data_outdates_the_stages_below(trained, stages):
    drop_an_edge(trained)
    for names in stages:
        output = trained.run("--pipelines", names, "--tags", "hope", fails="training" in names)
    assert "Rerun --pipelines metapaths,embeddings --tags hope" in output
    assert len(trained.versions("classifier.safetensors")) == 1


def test_only_settings_that_a_stored_stage_read_outdate_it(trained):
    train = "--pipelines", "training,evaluation", "--tags", "hope", "--params"
    trained.run(*train, "hope.head=mlp,seed=3,choe.shots=1")
    output = trained.run(*train, "channels.hops=1", fails=True)
    assert "made with channels.hops=4" in output
    assert "Rerun --pipelines metapaths,embeddings --tags hope" in output


def test_only_missing_outputs_sees_changed_settings_and_data(project):
    def run(*arguments):
        return nodes_run(project.run("--only-missing-outputs", *arguments))

    everything = run()
    assert run() == set()
    retrained = run("--params", "hope.head=linear")
    assert {"hope.train_classifier", "hope.score_classifier", "render_report"} <= retrained
    assert not retrained & {"hope.propagate_features", "choe.pretrain_experts"}
    assert "Routing weights" in project.versions("report.html")[-1].read_text()
    drop_an_edge(project)
    assert everything - run() == {n for n in everything if "source" in n or "pretrain" in n}


def test_a_run_never_reads_what_a_later_run_beside_it_stored(project):
    project.run(*HOPE, "--params", "hope.head=linear")
    theirs = project.versions("classifier.safetensors")[0].parent
    theirs.rename(theirs.with_name("2999-01-01T00.00.00.000Z"))
    assert "HOPE on sehgnn" in project.run(*HOPE)


def test_a_failed_save_never_becomes_the_latest(tmp_path, monkeypatch):
    def dataset(version):
        config = {"type": Table, "filepath": str(tmp_path / "table.csv")}
        return Table.from_config("table", config, save_version=version)

    dataset("1").save(pd.DataFrame({"a": [1]}))

    def die_halfway(table, path):
        path.write_text("a\n")
        assert dataset("3").list_versions(full_path=False) == ["1"]  # as a kill would leave it
        raise KeyboardInterrupt

    monkeypatch.setattr("hetero_experts.orchestration.datasets.write_csv", die_halfway)
    with pytest.raises(KeyboardInterrupt):
        dataset("2").save(pd.DataFrame({"a": [2]}))
    assert dataset("3").load()["a"].tolist() == [1]


def test_a_damaged_artifact_is_named(trained):
    os.truncate(path := trained.versions("classifier.safetensors")[0], 1000)
    assert f"{path} is damaged" in trained.run(*EVALUATE, fails=True)


def test_a_version_that_is_asked_for_is_not_made_again(trained):
    old = trained.versions("classifier.safetensors")[0].parent.name
    pinned = *HOPE, "--load-versions", f"hope.classifier:{old}"
    assert all("train" not in name for name in nodes_run(trained.run(*pinned)))
    assert "made with hope.epochs=15" in trained.run(
        *pinned, "--params", "hope.epochs=3", fails=True
    )


def test_a_report_on_models_with_different_seeds_states_both(project):
    project.run()
    project.run(*HOPE, "--params", "seed=2")
    project.run("--pipelines", "evaluation")
    assert "seed 2 for hope, 1 for choe" in project.versions("report.html")[-1].read_text()
    assert project.last_run().data.params["seed"] == "1 for choe, 2 for hope"
