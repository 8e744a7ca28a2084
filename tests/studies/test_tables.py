import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from hetero_experts.workflow.studies import tables
from hetero_experts.workflow.studies.results import table_of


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
    mean, half = tables.paired_interval(pd.Series(ours - theirs))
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
