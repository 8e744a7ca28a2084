"""A link task through Kedro."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import hetero_experts as hx
from hetero_experts.data.graphs.graph import Relation
from hetero_experts.data.tasks.links import LinkTask
from hetero_experts.data.tasks.pairs import Pairs
from hetero_experts.storage import fingerprint
from tests.generated import PLAYS, listening_graph, listening_tables, write_listening
from tests.project import nodes_run
from tests.trust.stages import run_stages


@pytest.mark.logs_models
@pytest.mark.draws_charts
def test_predictions_scores_report_tracking_and_python_agree(project):
    path = write_listening(project.path / "listening")
    output = project.run("--params", f"dataset={path}")
    assert not any(name.startswith("choe") for name in nodes_run(output))
    table = pd.read_csv(project.versions("hope_predictions.csv")[0])
    metrics, report = (
        project.last_run().data.metrics,
        project.versions("report.html")[0].read_text(),
    )
    for kind in ("uniform", "two_hop"):
        test = table.query(f"split == 'test' and negatives == '{kind}'")
        auc = roc_auc_score(test["label"], test["probability"])
        assert metrics[f"hope.{kind}_auc"] == pytest.approx(auc)
        assert any(kind in line and f"{auc:.4f}" in line for line in output.splitlines())
        assert f"{auc:.4f}" in report
    assert metrics["hope.uniform_auc"] > 0.85 > metrics["hope.popularity_uniform_auc"]
    for title in ("Hits@10", "by degree", "Expert load", "Prototype cosines"):
        assert title in report

    data = hx.load_dataset(path)
    model = hx.LinkPredictor(hidden_dim=32, epochs=15, learning_rate=0.01)
    model.fit(data.graph, data.relation, validation=data.pairs("validation", "uniform"))
    np.testing.assert_allclose(
        model.predict_proba(data.graph, table), table["probability"], atol=1e-5
    )
    assert "link prediction" in project.run(
        "--pipelines", "choe", "--params", f"dataset={path}", fails=True
    )


@pytest.mark.parametrize(
    ("backbone", "method"), [("sehgnn", "svd"), ("nars", "line"), ("rgcn", "complex")]
)
def test_held_out_edges_reach_no_embedding_channel_or_message(backbone, method):
    """Two runs whose graphs differ only in held-out edges, in any relation, make the same."""
    plays, tags, friends = listening_tables()
    relation, whole = Relation(*PLAYS), listening_graph(plays, tags, friends)
    settings = {"hope.epochs": 2, "embeddings.method": method}
    stored = ["encoders", "embeddings", "operators", "feature_channels", "label_channels"]

    def run(graph):
        task = LinkTask(relation, Pairs.from_frame(graph, relation, plays[::7]))
        made = run_stages(f"{backbone}-hope", graph, task, settings, "classifier")
        return [fingerprint(made[name]) for name in [*stored, "classifier"]], made["target.split"]

    first, split = run(whole)
    held = Pairs.join(split.validation, split.test["uniform"])
    held = held[held.true].to_frame(whole, relation).set_axis(["user", "song"], axis=1)

    def with_more(pairs):  # heavier forwards, and now all present backwards
        more = pd.concat([plays, pairs]), pd.concat([tags, pairs[["song", "user"]]])
        return listening_graph(*more, friends)

    assert run(with_more(held))[0] == first
    assert all(map(str.__ne__, run(with_more(plays[1::7]))[0], first))
