from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import hetero_experts as hx
from hetero_experts.data import readers
from hetero_experts.data.tasks.leakage import check_leakage
from tests.generated import FIELDS

N = 300
CODES = np.random.default_rng(0).permutation(np.arange(N) % 3)
NOISE = np.random.default_rng(1).random(N)
LABELS = pd.Series(FIELDS[CODES])
SEVERAL = LABELS.map(lambda field: [field] + ["science"] * (field != "maths"))


def with_columns(**columns):
    return hx.Graph.from_frames({"paper": pd.DataFrame(columns)})


def with_edges(values, backwards=False):
    pairs = pd.Series(values).explode().reset_index()
    key = ("paper", "in", "shelf")
    edges = {key[::-1]: pairs.iloc[:, ::-1]} if backwards else {key: pairs}
    return hx.Graph.from_frames(edges=edges)


def with_matrix(columns):
    words = np.random.default_rng(2).random((N, 500)) < 0.05
    matrix = sparse.csr_array(np.column_stack([words, columns]).astype(np.float32))
    return replace(with_columns(a=NOISE), attributes={"paper": matrix})


@pytest.mark.parametrize(
    ("column", "labels"),
    [
        (LABELS.str.upper(), LABELS),
        (LABELS.where(NOISE < 0.3), LABELS),
        (LABELS.where(NOISE < 0.98, "unknown"), LABELS),
        (CODES * 1.0, pd.Series(CODES).astype(str)),
        (CODES == 1, pd.Series(CODES == 1)),
        (SEVERAL.map(lambda cell: cell[::-1]), SEVERAL),
        (SEVERAL.str.join("; "), SEVERAL),
        (LABELS, LABELS.groupby(LABELS).head(5)),
    ],
)
def test_a_copy_in_a_column_is_refused(column, labels):
    with pytest.raises(hx.InputError, match=r"column 'copy' holds the label.*Remove it"):
        check_leakage(with_columns(noise=NOISE, copy=column), "paper", labels)


@pytest.mark.parametrize("backwards", [False, True])
@pytest.mark.parametrize("labels", [LABELS, SEVERAL, pd.Series(CODES)])
def test_a_copy_in_a_relation_is_refused(labels, backwards):
    with pytest.raises(hx.InputError, match=r"relation '\w+ in \w+' holds the label"):
        check_leakage(with_edges(labels, backwards), "paper", labels)


@pytest.mark.parametrize("column", [CODES, np.where(NOISE < 0.5, CODES, np.nan)])
def test_a_copy_in_a_wide_matrix_is_refused(column):
    with pytest.raises(hx.InputError, match="column 500 holds the label"):
        check_leakage(with_matrix(column), "paper", pd.Series(CODES))


@pytest.mark.parametrize(
    ("graph", "named"),
    [
        (with_columns(code=LABELS.str[0]), "column 'code'"),
        (with_columns(code=CODES), "column 'code'"),
        (with_columns(score=CODES + NOISE), "column 'score'"),
        (with_columns(day=pd.to_datetime(365 * (CODES + NOISE), unit="D")), "column 'day'"),
        (with_columns(late=LABELS.str[0].where(CODES > 0)), "column 'late'"),
        (with_edges(10 * CODES + (10 * NOISE).astype(int)), "relation 'paper in shelf'"),
        (with_matrix(CODES + NOISE), "column 500"),
        (with_matrix(np.eye(3)[CODES]), "columns 500, 501, 502"),
    ],
)
def test_a_recoding_is_pointed_out_whatever_the_order(graph, named):
    (sentence,) = check_leakage(graph, "paper", LABELS)
    assert named in sentence
    assert check_leakage(graph, "paper", LABELS.sample(frac=1, random_state=0)) == (sentence,)


def test_ids_noise_and_useful_columns_raise_no_alarm():
    useful = LABELS.where(NOISE < 0.7, "maths")
    graph = with_columns(id=[f"p{n}" for n in range(N)], row=range(N), a=NOISE, useful=useful)
    assert check_leakage(graph, "paper", LABELS) == ()
    assert check_leakage(with_edges(np.arange(N)), "paper", LABELS) == ()
    assert check_leakage(with_matrix(np.full(N, np.nan)), "paper", LABELS) == ()


def test_agreeing_with_a_dominant_class_raises_no_alarm():
    rare = pd.Series(np.arange(N) < 4).astype(int)
    graph = with_columns(zero=np.zeros(N), other=rare.to_numpy()[::-1])
    assert check_leakage(graph, "paper", rare) == ()


def test_a_match_that_luck_explains_raises_no_alarm():
    labels = pd.Series(CODES % 2)
    few = labels.groupby(labels).head(5)
    assert check_leakage(with_columns(flag=labels), "paper", few) == ()


def test_a_planes_model_is_pointed_out_and_nothing_else(tmp_path):
    shipped = (Path(readers.__file__).parent / "planes.yml").read_text()
    (tmp_path / "graph.yml").write_text(shipped.replace("[year]", "[year, model]"))
    data = hx.load_dataset(tmp_path / "graph.yml")
    (sentence,) = check_leakage(data.graph, "plane", data.labels("all"))
    assert "column 'model'" in sentence


def test_an_airports_time_zone_is_pointed_out(real_data):
    airports, routes = (
        pd.read_csv(real_data / "openflights" / name, header=None, na_values=["\\N"])
        for name in ("airports.dat", "routes.dat")
    )
    airports = airports[airports[0].isin(routes[3])].set_index(0)
    graph = hx.Graph.from_frames({"airport": airports.drop(columns=3)})
    (sentence,) = check_leakage(graph, "airport", airports[3])
    assert "column '11'" in sentence


@pytest.mark.parametrize("name", ["acm", "dblp", "hgb_acm", "hgb_dblp", "hgb_imdb", "hin_yelp"])
def test_the_benchmarks_give_nothing_away(real_data, name):
    data = hx.load_dataset(name)
    assert check_leakage(data.graph, data.node_type, data.labels()) == ()
