"""Runs of a baseline, and of both few-shot methods on a fixed split."""

import json

import pandas as pd
import pytest
from sklearn.metrics import f1_score

from tests.generated import write_library, write_listening
from tests.project import nodes_run

QUICK = "--params", "baseline.pretraining_epochs=2,baseline.epochs=5"
BASELINE = "--pipelines", "baseline", *QUICK


def predictions(project, method):
    return pd.read_csv(project.versions(f"{method}_predictions.csv")[-1], index_col="id")


@pytest.mark.parametrize(("name", "learns"), [("dgi", True), ("label_propagation", False)])
@pytest.mark.draws_charts
def test_a_baseline_is_printed_reported_and_tracked(project, name, learns):
    output = project.run(*BASELINE, "--params", f"baseline.name={name}")
    assert {n for n in nodes_run(output) if n.startswith(("hope", "choe"))} == {"choe.draw_shots"}
    run, report = project.last_run(), project.versions("report.html")[0].read_text()
    for text in (output, report):
        assert f"{run.data.metrics['baseline.macro_f1']:.4f}" in text
        assert project.latest("baseline_adapted").title in text
    assert ("Learning curves: pre-training" in report) == learns
    assert run.data.params["baseline.name"] == name
    attached = {file.path for file in project.mlflow.list_artifacts(run.info.run_id)}
    assert attached == {"report.html", "baseline_predictions.csv"}

    project.run("--pipelines", "choe")
    assert predictions(project, "baseline")["split"].equals(predictions(project, "choe")["split"])
    assert "few-shot baseline" not in project.versions("report.html")[-1].read_text()


def test_a_baseline_reuses_stored_stages_unless_they_are_stale(project):
    adapt = "--pipelines", "training,evaluation", "--tags", "baseline", *QUICK, "--params"
    missing = project.run(*adapt, "seed=1", fails=True)
    assert "ingestion,metapaths,embeddings,choe_pretraining --tags baseline" in missing
    project.run(*BASELINE)
    again = nodes_run(project.run(*adapt, "baseline.learning_rate=0.1,choe.shots=2"))
    assert {"baseline.adapt_baseline", "render_report"} <= again
    assert not again & {"baseline.pretrain_baseline", "choe.route_views"}
    stale = project.run(*adapt, "baseline.name=label_propagation", fails=True)
    assert "Rerun --pipelines choe_pretraining --tags baseline" in stale
    project.run("--nodes", "choe.draw_shots")
    stale = project.run("--pipelines", "evaluation", "--tags", "baseline", fails=True)
    assert "Rerun --pipelines training --tags baseline" in stale


def test_a_baseline_refuses_links_and_several_labels_before_anything_runs(project):
    write_library(project.graph_yml.parent, multilabel=True)
    links = write_listening(project.path / "listening")
    for path, kind in {project.graph_yml: "multi-label", links: "link prediction"}.items():
        refusal = project.run(*BASELINE, "--params", f"dataset={path}", fails=True)
        assert f"this task is {kind}" in refusal
        assert not nodes_run(refusal)


def test_the_split_protocol_learns_and_scores_on_the_parts_of_the_split(project):
    project.run("--pipelines", "choe,baseline", *QUICK, "--params", "choe.protocol=split")
    split, metrics = project.latest("split"), project.last_run().data.metrics
    for method in ("choe", "baseline"):
        table = predictions(project, method)
        for part, labels in vars(split).items():
            assert set(table.index[table["split"] == part]) == set(labels.index)
        for prefix, labels in {"": split.test, "validation_": split.validation}.items():
            expected = f1_score(labels, table["prediction"][labels.index], average="macro")
            assert metrics[f"{method}.{prefix}macro_f1"] == pytest.approx(expected)
        assert project.latest(f"{method}_scores").classes["nodes"].sum() == len(split.test)
    assert project.versions("report.html")[0].read_text().count("the training split") == 2


def test_views_of_the_first_format_count_as_made_for_attention(project):
    project.run("--pipelines", "ingestion,metapaths", "--params", "pretraining.experts=attention")
    for file in project.path.glob("data/**/provenance.json"):
        record = json.loads(file.read_text())
        del record["format_version"]
        record["settings"].pop("pretraining.experts", None)
        file.write_text(json.dumps(record))
    embed = "--pipelines", "embeddings", "--tags", "choe"
    assert "Rerun --pipelines metapaths" in project.run(*embed, fails=True)
    project.run(*embed, "--params", "pretraining.experts=attention")
