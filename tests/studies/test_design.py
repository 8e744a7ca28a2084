from pathlib import Path

import pytest

from hetero_experts.config import ClusterSettings
from hetero_experts.errors import InputError
from hetero_experts.pipelines.study.nodes import plan_study, run_study
from hetero_experts.pipelines.study.recipes import recipes
from hetero_experts.storage import fingerprint, load, save
from hetero_experts.workflow.studies.design import expand
from hetero_experts.workflow.studies.outcomes import Outcome
from hetero_experts.workflow.studies.results import tabulate
from hetero_experts.workflow.studies.tables import summary_tables, sweeps
from tests.project import REPOSITORY

CONF = {"dataset": "planes", "source": "players", "hope": {"epochs": 1, "patience": 1}}


@pytest.fixture
def plan(tmp_path):
    def plan(text, **command_line):
        (tmp_path / "mine.yml").write_text(text)
        study = plan_study(tmp_path / "mine.yml", {"conf": CONF, "command_line": command_line})
        return study, expand(study, recipes())

    return plan


def table_of(study, runs):
    return tabulate(study, [Outcome(run, "", error="not run") for run in runs])


@pytest.mark.parametrize(
    "file", sorted(REPOSITORY.glob("conf/base/studies/*")), ids=lambda f: f.stem
)
def test_every_shipped_study_is_valid_and_storable(file, tmp_path):
    study = plan_study(file, {"conf": CONF, "command_line": {}})
    save(study, tmp_path / "study")
    assert fingerprint(load(tmp_path / "study")) == fingerprint(study)
    if file.stem == "smoke":
        runs = expand(study, recipes())
        assert len(runs) >= 8
        assert {run.method for run in runs} == {"hope", "choe", "baseline"}


def test_an_axis_multiplies_only_the_methods_that_read_it(plan):
    axes = "{method: [hope, choe], hope: {head: [linear, mlp]}, source: [acm, dblp, players]}"
    table = table_of(*plan(f"{{axes: {axes}, seeds: [4, 5]}}"))
    assert table["seed"].tolist() == [4] * 5 + [5] * 5
    assert table["configuration"][:5].tolist() == [
        "hope, head=linear",
        "hope, head=mlp",
        "choe, source=acm",
        "choe, source=dblp",
        "choe, source=players",
    ]


def test_the_command_line_beats_the_study_which_beats_conf(plan):
    text = "{base: {hope.epochs: 2, hope.dropout: 1e-1}, axes: {hope.head: [linear, mlp]}}"
    (run,) = plan(text, hope={"head": "hope"}, seed=9)[1]
    hope = run.settings.hope
    assert (hope.patience, hope.epochs, hope.dropout, hope.head) == (1, 2, 0.1, "hope")
    assert run.settings.seed == 9


def test_paths_are_relative_to_the_study_file(plan, tmp_path):
    runs = plan("{axes: {dataset: [planes, mine/graph.yml]}, seeds: [1]}")[1]
    paths = [Path(run.graphs["target.files"]) for run in runs]
    assert paths == [Path("planes"), tmp_path / "mine/graph.yml"]


def test_variants_with_sweeps_baselines_and_published_figures(plan):
    table = table_of(
        *plan("""
        axes: {hope.head: [hope, mlp]}
        variants:
          sweep: {axes: {hope.dropout: [0.1, 0.2]}}
          full:
        baseline: {variant: full}
        published: [{where: {variant: full, hope.head: mlp}, macro_f1: 0.5}]
        seeds: [1]
        """)
    ).set_index("configuration")
    assert len(table) == 6
    assert table["baseline"]["sweep, head=mlp, dropout=0.2"] == "full, head=mlp"
    assert table["published_macro_f1"].dropna().to_dict() == {"full, head=mlp": 0.5}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("axis: {}", "Did you mean 'axes'"),
        ("axes: {hope.hed: [mlp]}", "Did you mean 'hope.head'"),
        ("axes: {hope.head: [mlp, moe]}", "Unknown head 'moe'"),
        ("axes: {hope.head: mlp}", "valid list"),
        ("axes: {seed: [1, 2]}", "under `seeds`"),
        ("base: {method: gcn}", "Valid names: hope, choe"),
        ("{axes: {hope.head: [mlp]}, baseline: {hope.head: linear}}", "Unknown hope.head 'linear'"),
        ("published: [{where: {}, macro_f1: 88.4}]", "less than or equal to 1"),
        ("search: {ranges: {hope.dropout: {low: 1, high: 0}}}", "`low` below `high`"),
        ("search: {ranges: {split.test: [0.1]}}", "Unknown setting to search 'split.test'"),
        ("{base: {method: choe}, search: {ranges: {choe.protocol: [split]}}}", "setting to search"),
        ("{base: {method: baseline}, axes: {baseline.name: [dgl]}}", "Did you mean 'dgi'"),
        ("axes: {baseline.name: [dgi]}", "No run reads 'baseline.name'"),
        ("axes: {choe.shots: [1, 5]}", "No run reads 'choe.shots'"),
        ("variants: {one: {choe.shots: 1}}", "No run reads 'choe.shots'"),
        ("baseline: {dataset: planes}", "cannot name a dataset"),
        ("search: {ranges: {hope: {head: [linaer, hope]}}}", "Did you mean 'linear'"),
        ("published: [{where: {}, fixed_au: 0.5}]", "Did you mean 'fixed_auc'"),
        ("search: {metric: fixed_auc, ranges: {hope.epochs: [1]}}", "Unknown metric 'fixed_auc'"),
        ("variants: {one: {seeds: []}}", "at least 1 item"),
        ("overrides: [{where: {dataset: plane}, settings: {}}]", "Did you mean 'planes'"),
        ("overrides: [{where: {}, settings: {hope.epoch: 1}}]", "Did you mean 'hope.epochs'"),
        ("overrides: [{where: {}, settings: {choe.shots: 1}}]", "has no effect"),
        ("overrides: [{where: {}, settings: {seed: 1}}]", "has no effect"),
        ("seeds: [1", "mine.yml"),
        (str({"axes": {key: list(range(10)) for key in "abcdefghij"}}), "more than 20,000 runs"),
    ],
)
def test_a_bad_study_is_refused_before_anything_runs(plan, text, message):
    with pytest.raises(InputError, match=message):
        plan(text)


def test_a_published_figure_stays_with_the_method_that_reads_its_keys(plan):
    figures = "[{where: {hope.head: hope, dataset: planes}, macro_f1: 0.9}]"
    table = table_of(*plan(f"{{axes: {{method: [hope, choe]}}, published: {figures}, seeds: [1]}}"))
    assert table["published_macro_f1"].notna().tolist() == [True, False]


def test_a_baseline_is_found_by_the_settings_of_a_variant(plan):
    variants = "{ours: {}, plain: {hope.head: linear}}"
    axes = "{hope.hidden_dim: [8, 16]}"
    text = f"{{variants: {variants}, axes: {axes}, baseline: {{hope.head: linear}}}}"
    table = table_of(*plan(text, seed=1))
    assert table["baseline"].tolist() == ["plain, hidden_dim=8", "plain, hidden_dim=16"] * 2


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("axes: {hope.head: [linear, hope]}", "head=mlp"),
        ("variants: {linear: {hope.head: linear}}", "linear, head=mlp"),
    ],
)
def test_a_name_shows_what_the_command_line_overrode(plan, text, name):
    assert table_of(*plan(text, hope={"head": "mlp"}, seed=1))["configuration"].item() == name


def test_each_variant_has_its_own_baseline_and_may_have_its_own_seeds(plan):
    table = table_of(
        *plan("""
        axes: {dataset: [planes, players], hope.head: [hope, linear]}
        variants:
          slow: {hope.backbone: hgamlp, hope.dropout: 0.1, seeds: [2]}
          fast: {hope.backbone: sehgnn}
        baseline: {hope.head: linear}
        """)
    )
    assert table["baseline"].tolist() == (table["variant"] + ", head=linear").tolist()
    assert table["variant"].tolist() == ["slow"] * 4 + ["fast"] * 12
    assert table["seed"].tolist() == [2] * 4 + [1] * 4 + [2] * 4 + [3] * 4


def test_a_baseline_with_fewer_seeds_is_not_replaced_on_the_others(plan):
    variants = "{first: {}, full: {seeds: [1]}, last: {}}"
    table = table_of(*plan(f"{{variants: {variants}, baseline: {{variant: full}}}}"))
    assert table["baseline"].tolist() == ["full"] * 7


def test_overrides_apply_in_order_to_the_runs_that_match(plan):
    text = """
        axes: {dataset: [planes, players]}
        variants: {a: {hope.epochs: 2}, b: {}}
        overrides:
          - {where: {dataset: players}, settings: {hope.epochs: 3}}
          - {where: {dataset: players, variant: b}, settings: {hope: {epochs: 4}}}
        seeds: [1]
        """
    study, runs = plan(text)
    assert [run.settings.hope.epochs for run in runs] == [2, 3, 1, 4]
    assert table_of(study, runs)["configuration"].tolist() == ["a", "a", "b", "b"]
    assert {run.settings.hope.epochs for run in plan(text, hope={"epochs": 9})[1]} == {9}


def test_a_list_of_numbers_can_be_an_axis(plan):
    table = table_of(*plan("axes: {hope.fanouts: [[5], [15, 20]]}", seed=1))
    assert table["configuration"].tolist() == ["fanouts=5", "fanouts=15+20"]


def test_a_run_without_its_files_says_what_to_put_where(plan, tmp_path, monkeypatch):
    monkeypatch.setenv("HETERO_EXPERTS_DATA", str(tmp_path))
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{tmp_path}/mlflow.db")
    study = plan("axes: {dataset: [hgb_freebase, hne_yelp]}", seed=1)[0]
    errors = run_study(study, tmp_path / "cache", tmp_path, ClusterSettings()).failed["error"]
    assert str(tmp_path / "hgb_freebase/Freebase.zip") in errors[0]
    assert str(tmp_path / "hne_yelp/Yelp.zip") in errors[1]


def scored(table):
    """As if CHoE scored 0.8 and a baseline 0.7."""
    scores = 0.7 + 0.1 * (table["method"] == "choe")
    return table.assign(status="completed", macro_f1=scores, parameters=1)


def test_a_baseline_method_is_compared_with_a_variant_of_choe(plan):
    text = """
        base: {method: choe}
        axes: {choe.shots: [1, 5]}
        variants:
          DGI: {method: baseline, baseline: {name: dgi}, seeds: [1]}
          default: {}
        baseline: {variant: default}
        """
    table = scored(table_of(*plan(text)))
    expected = [[f"DGI, shots={n}", f"default, shots={n}", "−10.00"] for n in (1, 5)]
    for against in (None, {"variant": "default"}):
        assert summary_tables(table, against=against)[1].cells.to_numpy().tolist() == expected
    (sweep,) = sweeps(table)
    assert sweep.means.round().to_dict() == {"DGI": {1: 70, 5: 70}, "default": {1: 80, 5: 80}}


def test_a_variant_is_compared_within_its_method_if_it_can_be(plan):
    text = "{axes: {method: [hope, choe]}, variants: {a: {}, b: {}}, baseline: {variant: b}}"
    table = scored(table_of(*plan(text, seed=1)))
    assert table["baseline"].tolist() == ["hope, b", "choe, b"] * 2
    cells = summary_tables(table, against={"variant": "a"})[1].cells
    assert cells["minus"].tolist() == ["hope, a", "choe, a"]


def test_the_setting_and_the_key_named_baseline_stay_apart(plan):
    axes = "{baseline.name: [dgi, label_propagation]}"
    against = "{baseline.name: label_propagation}"
    text = f"{{base: {{method: baseline}}, axes: {axes}, baseline: {against}}}"
    table = table_of(*plan(text, seed=1))
    assert table["configuration"].tolist() == ["dgi", "label_propagation"]
    assert table["baseline.name"].tolist() == ["dgi", "label_propagation"]
    assert table["baseline"].tolist() == ["label_propagation"] * 2


def test_each_source_has_its_published_figures_and_their_mean(plan):
    text = """
        base: {method: choe}
        axes: {source: [planes, players], dataset: [planes, players]}
        variants: {paper: {preset: paper}}
        published:
          - {where: {variant: paper, source: planes, dataset: planes}, macro_f1: 0.1}
          - {where: {variant: paper, source: planes, dataset: players}, macro_f1: 0.2}
          - {where: {variant: paper, source: players, dataset: planes}, macro_f1: 0.3}
        seeds: [1]
        """
    cells = summary_tables(scored(table_of(*plan(text))), mean=True)[0].cells
    assert cells.to_numpy().tolist() == [
        ["source=planes, paper", "80.00", "80.00", "80.00"],
        ["source=planes, paper (published)", "10.00", "20.00", "15.00"],
        ["source=players, paper", "80.00", "80.00", "80.00"],
        ["source=players, paper (published)", "30.00", "", ""],
    ]
