"""Studies of link prediction, from the study file to the report, on made-up scores."""

import pandas as pd
import pytest
from mlflow import MlflowClient

from hetero_experts.config import ClusterSettings
from hetero_experts.errors import InputError
from hetero_experts.pipelines.study import nodes
from hetero_experts.workflow.report import render_study_report
from hetero_experts.workflow.studies.last_step import Result
from hetero_experts.workflow.studies.outcomes import Outcome, Runner
from tests.studies.support import family, link_scores

RANGES = "trials: 3, ranges: {hope.dropout: {low: 0.1, high: 0.9}}"


class MadeUp(Outcome):
    """`planes` classifies nodes and `players` predicts links. Dropout helps only validation."""

    @property
    def measurements(self):
        dropout = self.run.settings.hope.dropout
        if self.run.coordinates["dataset"] == "planes":
            return {"macro_f1": 0.5, "micro_f1": 0.5, "validation_macro_f1": dropout / 2}
        validation = link_scores(0.5, "validation") | {"validation_auc": dropout}
        return link_scores(1 - dropout, "uniform", "two_hop") | validation


@pytest.fixture
def run_study(tmp_path, monkeypatch):
    result = Result({}, 1, pd.DataFrame())
    monkeypatch.setattr(Runner, "key_of", lambda _, run: "key")
    monkeypatch.setattr(Runner, "outcomes", lambda _, runs: [MadeUp(r, "", result) for r in runs])
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{tmp_path.parent}/links.db")

    def run_study(text):
        (tmp_path / "mine.yml").write_text(f"{{seeds: [1], {text}}}")
        given = {"conf": {"dataset": "players"}, "command_line": {}}
        study = nodes.plan_study(tmp_path / "mine.yml", given)
        results = nodes.run_study(study, tmp_path / "cache", tmp_path, ClusterSettings())
        children = family(MlflowClient(), results.mlflow_run)[1]
        logged = {name for child in children for name in child.data.metrics}
        return results, render_study_report(study, results), logged

    return run_study


def test_a_link_study_is_tabulated_logged_and_reported(run_study):
    published = "[{where: {hope.dropout: 0.1}, two_hop_mrr: 0.1234}]"
    results, report, logged = run_study(
        f"axes: {{hope.dropout: [0.1, 0.3]}}, published: {published}"
    )
    assert "macro_f1" not in results.table
    assert results.table["uniform_auc"].tolist() == [0.9, 0.7]
    assert {"uniform_auc", "two_hop_mrr", "validation_auc"} <= logged
    for text in ("players MRR (two-hop)", "12.34", "−20.00", "hope.dropout on players"):
        assert text in report
    assert "F1" not in report


def test_a_link_search_goes_by_validation_auc_and_hides_test_scores(run_study):
    results, report, logged = run_study(f"search: {{{RANGES}}}")
    trials = results.trials.set_index("trial")
    assert trials["validation_auc"].tolist() == trials["hope.dropout"].tolist()
    tested = results.table.set_index("trial").filter(regex="uniform|two_hop").dropna(how="all")
    assert set(tested.index) == {1, trials["hope.dropout"].idxmax()}
    assert logged == link_scores(0, "validation").keys()
    assert "players AUC (uniform)" in report


def test_a_search_over_both_tasks_averages_their_own_metrics(run_study):
    axes = "axes: {dataset: [planes, players]}"
    trials = run_study(f"{axes}, search: {{{RANGES}}}")[0].trials
    assert trials["validation_score"].tolist() == pytest.approx(0.75 * trials["hope.dropout"])
    with pytest.raises(InputError, match="planes has no mrr"):
        run_study(f"{axes}, search: {{metric: mrr, {RANGES}}}")
