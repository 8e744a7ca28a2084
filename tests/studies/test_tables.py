import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from docs import generate
from hetero_experts.errors import InputError
from hetero_experts.workflow.studies import tables
from hetero_experts.workflow.studies.differences import paired_interval
from hetero_experts.workflow.studies.results import table_of
from tests.studies.support import link_scores


def results(**scores):
    """Runs of seeds 1, 2 and so on, in which None is a failure."""
    rows = [
        {"configuration": name, "method": "hope", "dataset": "d", "hope.dropout": 0.25 * number}
        | {"seed": seed, "status": "completed" if score else "failed", "baseline": "a"}
        | {"macro_f1": score, "micro_f1": score, "parameters": 1200}
        for number, (name, values) in enumerate(scores.items())
        for seed, score in enumerate(values, start=1)
    ]
    return table_of(rows, ["method", "dataset", "hope.dropout"])


@given(st.integers(0, 1000), st.integers(2, 10))
def test_the_interval_is_that_of_a_paired_t_test(seed, pairs):
    ours, theirs = np.random.default_rng(seed).random((2, pairs))
    mean, half = paired_interval(pd.Series(ours - theirs))
    assert (mean - half, mean + half) == pytest.approx(
        stats.ttest_rel(ours, theirs).confidence_interval()
    )


def test_only_completed_runs_count_and_pairs_share_a_seed():
    scores, differences, costs = tables.summary_tables(
        results(a=[0.5, 0.7, 0.9], b=[None, 0.71, 0.93])
    )
    assert scores.cells["d Macro-F1"].tolist() == ["70.00 ± 20.00", "82.00 ± 15.56 (n=2)"]
    assert differences.cells.iloc[0, :3].tolist() == ["b", "a", "+2.00 [−10.71, +14.71]"]
    assert costs.cells["parameters"].tolist() == ["1,200"] * 2
    assert tables.summary_tables(results(a=[None])) == []


def test_differences_are_also_averaged_over_data_sets():
    first, second = results(a=[0.5, 0.5], b=[0.6, 0.6]), results(a=[0.5, 0.5], b=[0.8, 0.8])
    both = pd.concat([first, second.assign(dataset="e")])
    assert tables.summary_tables(both)[1].cells["mean Macro-F1"].item() == "+20.00 [+20.00, +20.00]"


def test_a_numeric_axis_becomes_a_sweep():
    (sweep,) = tables.sweeps(results(a=[0.5, 0.7], b=[0.8, 0.8]))
    assert sweep.title == "hope.dropout on d"
    assert sweep.means.iloc[:, 0].to_dict() == pytest.approx({0: 60, 0.25: 80})


def test_names_stay_text_in_markdown_and_latex():
    summary = tables.summary_tables(results(**{"a|<b>_ \\input{x} 5% [l](u)": [0.5, 0.6]}))[:1]
    assert r"| a\|&lt;b&gt;\_ \\input{x} 5% [l\](u) | 55.00 ± 7.07 |" in tables.to_markdown(summary)
    latex = r"a$|$$<$b$>$\_ \textbackslash{}input\{x\} 5\% {[}l](u) & 55.00 $\pm$ 7.07 &"
    assert latex in tables.to_latex(summary)


def with_links(table, dataset, *negatives):
    """The same runs on a link data set, where every score is what Macro-F1 was."""
    scores = link_scores(table["macro_f1"], *negatives)
    return table.drop(columns=["macro_f1", "micro_f1"]).assign(dataset=dataset, **scores)


@pytest.fixture
def mixed():
    nodes = results(a=[0.5, 0.5], b=[0.6, 0.6])
    drawn = with_links(results(a=[0.5, 0.5], b=[0.7, 0.7]), "e", "uniform", "two_hop")
    return pd.concat([nodes, drawn, with_links(nodes, "f", "fixed")])


def test_each_data_set_shows_its_own_scores(mixed):
    scores, differences, costs = tables.summary_tables(mixed)
    titles = ["d Macro-F1", "d Micro-F1", "e AUC (uniform)", "e AUC (two-hop)"]
    titles += ["e Precision (uniform)", "e MRR (uniform)"]
    titles += ["f AUC (fixed)", "f Precision (fixed)", "f MRR (fixed)"]
    assert list(scores.cells)[1:] == list(differences.cells)[2:] == titles
    assert scores.cells["e MRR (uniform)"].tolist() == ["50.00 ± 0.00", "70.00 ± 0.00"]
    assert len(costs.cells) == 6
    assert [sweep.score for sweep in tables.sweeps(mixed)] == [
        "Macro-F1",
        "AUC (uniform)",
        "AUC (fixed)",
    ]


def test_a_mean_is_over_the_data_sets_that_have_the_metric(mixed):
    more = with_links(results(a=[0.5, 0.5], b=[0.9, 0.9]), "g", "uniform", "two_hop")
    metrics = ["micro_f1", "uniform_hits_at_3"]
    (table,) = tables.summary_tables(pd.concat([mixed, more]), metrics, kinds=["differences"])
    assert {title: cell[:6] for title, cell in table.cells.iloc[0, 2:].items()} == {
        "d Micro-F1": "+10.00",
        "e Hits@3 (uniform)": "+20.00",
        "g Hits@3 (uniform)": "+40.00",
        "mean Hits@3 (uniform)": "+30.00",
    }


def test_a_score_with_a_published_figure_is_shown():
    links = with_links(results(a=[0.5]), "e", "fixed").assign(published_fixed_hits_at_1=0.25)
    cells = tables.summary_tables(links)[0].cells
    assert cells["e Hits@1 (fixed)"].tolist() == ["50.00", "25.00"]


def crossed(**gains):
    """For each variant and seed, HOPE's gain over a linear head. The MLP gains 0.01."""
    rows = [
        {"configuration": f"hope, {variant}, head={head}", "method": "hope", "dataset": "d"}
        | {"variant": variant, "hope.head": head, "seed": seed, "status": "completed"}
        | {"baseline": f"hope, {variant}, head=linear", "parameters": 1}
        | {"macro_f1": 0.1 * (number + seed) + gain, "rare_class_macro_f1": gain}
        for number, (variant, values) in enumerate(gains.items())
        for seed, value in enumerate(values, start=1)
        for head, gain in {"linear": 0, "mlp": 0.01, "hope": value}.items()
    ]
    return table_of(rows, ["method", "dataset", "variant", "hope.head"])


def test_closing_rows_average_the_variants_over_the_seeds_that_they_share():
    table = crossed(hope=[0.02, 0.04, 0.3], other=[0.04, 0.1])
    cells = tables.summary_tables(table)[1].cells.to_numpy().tolist()
    low, high = stats.ttest_1samp([3, 7], 0).confidence_interval()
    assert cells[1][2].startswith("+12.00 [")
    assert "n=" not in cells[1][2]
    assert cells[4:] == [
        ["hope, all, head=mlp", "hope, all, head=linear", "+1.00 [+1.00, +1.00] (n=2)"],
        [
            "hope, all, head=hope",
            "hope, all, head=linear",
            f"+5.00 [−{-low:.2f}, +{high:.2f}] (n=2)",
        ],
    ]
    assert len(tables.summary_tables(crossed(only=[0.1, 0.2]))[1].cells) == 2


def test_another_baseline_is_found_within_each_variant():
    table = crossed(a=[0.02], b=[0.04], c=[0.3]).query("configuration != 'hope, c, head=mlp'")
    choice = {"where": {"hope.head": ["hope"]}, "against": {"hope.head": "mlp"}}
    assert tables.summary_tables(table, **choice)[1].cells.to_numpy().tolist() == [
        ["hope, a, head=hope", "hope, a, head=mlp", "+1.00"],
        ["hope, b, head=hope", "hope, b, head=mlp", "+3.00"],
        ["hope, all, head=hope", "hope, all, head=mlp", "+2.00"],
    ]


@pytest.fixture
def marked(tmp_path, monkeypatch):
    """The text that the documentation's generator puts below a marker."""
    monkeypatch.setattr(generate, "DOCS", tmp_path)
    (tmp_path / "results").mkdir()
    table = crossed(**{"a b": [0.02, 0.5], "c": [0.04, 0.5]})
    table.to_csv(tmp_path / "results/mine.csv", index=False)

    def marked(marker):
        (tmp_path / "page.md").write_text(f"<!-- generated: {marker} -->\nold\n<!-- end -->")
        return generate.regenerated(tmp_path / "page.md").splitlines()[1:-1]

    return marked


def test_a_marker_chooses_tables_metrics_runs_and_the_baseline(marked):
    options = 'metrics=rare_class_macro_f1 variant="a b" hope.head=hope seed=1'
    assert marked(f"mine tables=differences against=hope.head:mlp {options}")[2:] == [
        "| configuration | minus | d rare-class Macro-F1 |",
        "|---|---|--:|",
        "| hope, a b, head=hope | hope, a b, head=mlp | +1.00 |",
    ]
    assert marked("mine+costs") == [*marked("mine"), "", *marked("mine tables=costs")]


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ("metrics=macro", "Did you mean 'macro_f1'"),
        ("tables=cost", "Did you mean 'costs'"),
        ("datset=d", "Did you mean 'dataset'"),
        ("against=hope.head:top2", "Unknown hope.head 'top2'"),
        ("mean=no", "takes no value"),
        ("metrics=fixed_auc", "Nothing is left"),
    ],
)
def test_a_mistake_in_a_marker_is_refused(marked, option, message):
    with pytest.raises(InputError, match=message):
        marked(f"mine {option}")


def test_the_mean_of_scores_is_taken_within_each_seed_over_the_data_sets_shown():
    parts = {"d": [0.5, 0.7], "e": [0.7, 0.5], "f": [0.9, 0.9]}
    table = pd.concat(results(a=scores).assign(dataset=name) for name, scores in parts.items())

    def cells(**options):
        return tables.summary_tables(table, ["macro_f1"], **options)[0].cells

    assert "mean Macro-F1" not in cells()
    assert cells(mean=True)["mean Macro-F1"].item() == "70.00 ± 0.00"
    assert cells(mean=True, where={"dataset": ["d", "e"]})["mean Macro-F1"].item() == "60.00 ± 0.00"
    assert "mean Macro-F1" not in cells(mean=True, where={"dataset": ["d"]})


def test_scores_without_the_validation_nodes_are_shown_when_asked_for():
    table = results(a=[0.5]).assign(rest_macro_f1=0.4)
    assert list(tables.summary_tables(table)[0].cells)[1:] == ["d Macro-F1", "d Micro-F1"]
    cells = tables.summary_tables(table, ["rest_macro_f1"])[0].cells
    assert cells["d Macro-F1 (rest)"].item() == "40.00"


def test_a_marker_stacks_studies_with_other_axes(marked, tmp_path):
    def write(name, method, variant, key, scores):
        rows = [
            {"configuration": f"{variant} {value}", "method": method, "dataset": dataset}
            | {"variant": variant, key: value, "seed": 1, "status": "completed"}
            | {"macro_f1": score, "baseline": ""}
            for value, score in scores.items()
            for dataset in "de"
        ]
        table = table_of(rows, ["method", "dataset", "variant", key])
        table.to_csv(tmp_path / f"results/{name}.csv", index=False)

    write("ours", "choe", "default", "choe.shots", {1: 0.5, 5: 0.8})
    write("theirs", "baseline", "other", "baseline.name", {"dgi": 0.7})
    lines = marked("theirs,ours,ours mean against=variant:default choe.shots=5")
    assert [line for line in lines if line.startswith(("| other", "| default"))] == [
        "| other dgi | 70.00 | 70.00 | 70.00 |",
        "| default 5 | 80.00 | 80.00 | 80.00 |",
        "| other dgi | default 5 | −10.00 | −10.00 | −10.00 |",
    ]
