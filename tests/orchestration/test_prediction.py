"""The pipeline `prediction`: stored models on today's tables."""

import shutil

import mlflow
import numpy as np
import pandas as pd
import pytest

import hetero_experts as hx
from tests.generated import GRAPH_YML, write_listening
from tests.project import nodes_run


def latest(project, method):
    return pd.read_csv(project.versions(f"{method}_predictions.csv")[-1], index_col="id")


@pytest.mark.logs_models
def test_stored_models_answer_for_new_tables_without_training(project):
    project.run("--params", "seed=2")
    run = project.last_run()
    before = {method: latest(project, method) for method in ("hope", "choe")}
    project.run("--pipelines", "prediction")
    for method, table in before.items():
        again = latest(project, method)
        pd.testing.assert_frame_equal(again.iloc[:, :2], table.iloc[:, :2], atol=1e-5)
        assert (again["split"] == "train").equals(table["split"] == "train")

    graph = hx.load_dataset(project.graph_yml).graph
    logged = project.mlflow.search_logged_models([run.info.experiment_id])
    uri = next(
        m.model_uri for m in logged if (m.source_run_id, m.name) == (run.info.run_id, "hope")
    )
    served = mlflow.pyfunc.load_model(uri).predict(pd.DataFrame({"id": before["hope"].index}))
    folder = next(p for p in project.versions("model.safetensors") if "hope" in p.parts).parent
    stored = hx.load_model(folder)
    assert stored.settings.seed == 2
    for confidence in (served["confidence"], stored.predict_proba(graph).max(axis=1)):
        np.testing.assert_allclose(confidence, before["hope"]["confidence"], atol=1e-5)

    tables = project.graph_yml.parent
    papers = pd.read_csv(tables / "papers.csv")[["doi", "pages", "language"]]
    papers.loc[len(papers)] = "new", 10, "unseen"
    papers[::-1].to_csv(tables / "papers.csv", index=False)
    with (tables / "authorship.csv").open("a") as file:
        file.write("new,author-2\nnew,author-5\nnew,author-8\nnew,newcomer\n")
    output = project.run("--pipelines", "prediction")
    assert {name.split(".")[0] for name in nodes_run(output)} == {"prediction"}
    for method in before:
        assert latest(project, method).loc["new", "prediction"] == "physics"

    elsewhere = shutil.copytree(tables, project.path / "next week") / "graph.yml"
    arguments = "--pipelines", "prediction", "--params", f"dataset={elsewhere}"
    assert "No model is stored" in project.run(*arguments, fails=True)
    arguments += "--params", f"trained_on={project.graph_yml}"
    assert "next_week" in project.run(*arguments)
    elsewhere.write_text(elsewhere.read_text().replace("[pages, language]", "[pages]"))
    assert "attribute 'language' is missing" in project.run(*arguments, fails=True)


def test_a_model_outlives_the_stages_that_it_was_made_from(project):
    links = f"dataset={write_listening(project.path / 'music')}"
    project.run("--pipelines", "hope", "--params", f"{links},hope.epochs=2")
    with (project.path / "music/plays.csv").open("a") as file:
        file.write("newcomer,s0\n")
    project.run("--pipelines", "ingestion", "--tags", "hope", "--params", links)
    project.run("--pipelines", "prediction", "--params", f"{links},prediction.links=3")
    table = pd.read_csv(project.versions("hope_predictions.csv")[-1])
    assert table.query("source == 'newcomer'")["rank"].tolist() == [1, 2, 3]
    assert "applies only" in project.run("--params", "trained_on=planes", fails=True)


def test_codes_stay_text_when_todays_look_like_numbers(project):
    file = project.graph_yml.with_name("papers.csv")
    papers = pd.read_csv(file)
    papers["language"] = papers["language"].replace({"de": "007", "en": "A1"})
    papers.loc[::10, "language"] = "7"
    papers.to_csv(file, index=False)
    project.run("--pipelines", "hope", "--params", "hope.epochs=2,channels.hops=0")
    before, codes = latest(project, "hope"), papers.set_index("doi")["language"]
    papers.assign(language=papers["language"].where(papers.index < 9, "007")).to_csv(file)
    project.run("--pipelines", "prediction")
    same = codes.index[codes == "007"]
    np.testing.assert_allclose(
        *(t["confidence"][same] for t in (latest(project, "hope"), before)), 1e-5
    )


def test_a_model_of_a_former_task_is_skipped(project, caplog):
    project.run()
    project.graph_yml.write_text(GRAPH_YML % "kind")
    file = project.graph_yml.with_name("papers.csv")
    pd.read_csv(file).assign(kind=["letter", "review"] * 75).to_csv(file, index=False)
    project.run("--pipelines", "hope", "--params", "hope.epochs=1")
    assert nodes_run(project.run("--pipelines", "prediction")) == {"prediction.apply_hope"}
    assert "Skipping choe.model, which learned another task" in caplog.text
    old = project.versions("prompts.safetensors")[0].parent.name
    asked = project.run("--pipelines", "prediction", "--load-versions", f"choe.model:{old}")
    assert "prediction.apply_choe" in nodes_run(asked)
