"""Each reader gives back what was written, and answers damage with nothing but an InputError."""

import gzip
import io
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
import yaml
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from scipy import sparse

from hetero_experts.data.readers import load_dataset
from hetero_experts.data.readers.tables import delimited, quantities
from hetero_experts.errors import InputError
from tests.data.readers.support import HGB_LINKS, HNE, mag, weights

reusing_files = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
EDGES = st.lists(st.tuples(st.integers(0, 3), st.integers(0, 2)), min_size=3, max_size=12)
IDS = st.text("aZ07 -_.é\"',;=", min_size=1, max_size=5).filter(lambda text: text == text.strip())
ENDS = {"source": {"type": "a", "column": "a"}, "target": {"type": "b", "column": "b"}}


def lines(rows, separator="\t"):
    return "".join(separator.join(map(str, row)) + "\n" for row in rows)


def npy(values):
    np.save(content := io.BytesIO(), np.array(values))
    return content.getvalue()


def npz(values):
    sparse.save_npz(content := io.BytesIO(), sparse.csr_matrix(values), compressed=False)
    return content.getvalue()


def as_dat(edges):
    nodes = [(n, "", 0) for n in range(4)] + [(10 + n, "", 1) for n in range(3)]
    links = [(a, 10 + b, 0, 1.0) for a, b in edges]
    files = {"node.dat": nodes, "link.dat": links, "label.dat": [(0, "", 0, 1)]}
    return {name: lines(rows) for name, rows in files.items()}, "type0_type1", 10


def as_heco(edges):
    files = {"pa.txt": lines(edges), "ps.txt": "0\t0\n", "labels.npy": npy([0, 1, 0, 1])}
    return files | {"p_feat.npz": npz(np.eye(4))}, "paper_author", 0


def as_ogb(edges):
    return mag({"raw/relations/paper___by___author/edge": lines(edges, ",")}), "by", 0


def as_yelp(edges):
    names = "business_category", "user_business", "user_compliment", "user_user"
    files = {f"{name}.dat": "0\t0\t1\n" for name in names}
    return files | {"business_city.dat": lines((*edge, 1) for edge in edges)}, "in", 0


def as_tables(table, suffix):
    content = io.BytesIO()
    writers = {"csv": table.to_csv, "parquet": table.to_parquet, "xlsx": table.to_excel}
    writers[suffix](content, index=False)
    entry = {"file": f"edges.{suffix}", "name": "to", **ENDS}
    spec = {"edges": [entry], "task": {"pretrain": {"type": "a"}}}
    return {"graph.yml": yaml.safe_dump(spec), entry["file"]: content.getvalue()}


@reusing_files
@given(edges=EDGES)
@pytest.mark.parametrize("layout", [as_dat, as_heco, as_ogb, as_yelp])
def test_a_benchmarks_edges_come_back_with_repeats_as_weights(layout, edges, write, tmp_path):
    files, relation, first = layout(edges)
    write(files)
    expected = {(a, first + b): edges.count((a, b)) for a, b in edges}
    assert weights(load_dataset(tmp_path).whole, relation) == expected


@reusing_files
@given(edges=st.lists(st.tuples(IDS, IDS), min_size=1, max_size=6), block=st.integers(1, 20))
@pytest.mark.parametrize("suffix", ["csv", "parquet", "xlsx"])
def test_ids_come_back_as_they_were_written(suffix, edges, block, write, monkeypatch):
    monkeypatch.setattr(delimited, "_BLOCK", block)
    edges = [("first", "row")] * 50 + [(f"x{a}", f"x{b}") for a, b in edges]
    path = write(as_tables(pd.DataFrame(edges, columns=["a", "b"]), suffix))
    assert weights(load_dataset(path).whole, "to") == {edge: edges.count(edge) for edge in edges}


@given(
    st.lists(st.integers(-(10**9), 10**9), min_size=1, max_size=5),
    st.sampled_from([",.", ".,", " ,", "'."]),
)
def test_grouped_numbers_come_back(cents, marks):
    texts = [f"{each / 100:,.2f}".translate(str.maketrans(",.", marks)) for each in cents]
    numbers = quantities.as_numbers(pd.Series(texts), None)
    np.testing.assert_allclose(numbers, np.array(cents) / 100)


@given(
    st.lists(
        st.dates(pd.Timestamp(1900, 1, 1).date(), pd.Timestamp(2100, 1, 1).date()), min_size=1
    ),
    st.sampled_from(["%Y-%m-%d", "%d.%m.%Y", "%d/%m/%Y", "%m/%d/%Y", "%d %b %Y", "%B %d, %Y"]),
)
def test_dates_come_back_or_are_refused_as_ambiguous(dates, spelling):
    texts = pd.Series([each.strftime(spelling) for each in dates])
    try:
        read = quantities.as_dates(texts, None)
    except InputError:
        assert max(each.day for each in dates) <= 12
    else:
        assert read.dt.date.tolist() == dates


SOUND = pd.DataFrame({"a": ["p", "q", "r"], "b": [1, 2, 2]})
FOLDERS = {
    "hne": HNE,
    "hgb links": HGB_LINKS,
    **{
        each.__name__: each([(0, 1), (1, 0), (3, 2)])[0]
        for each in (as_dat, as_heco, as_ogb, as_yelp)
    },
    **{suffix: as_tables(SOUND, suffix) for suffix in ("csv", "parquet", "xlsx")},
}


@settings(reusing_files, max_examples=60)
@given(data=st.data())
@pytest.mark.parametrize("layout", FOLDERS)
def test_damage_is_read_or_refused(layout, data, write, tmp_path):
    files = FOLDERS[layout]
    name = data.draw(st.sampled_from(sorted(files)))
    is_inside = name.endswith(".gz") and data.draw(st.booleans())
    content = files[name].encode() if isinstance(files[name], str) else files[name]
    content = gzip.decompress(content) if is_inside else content
    start = data.draw(st.integers(0, len(content)))
    stop = start + data.draw(st.sampled_from([0, 1, 4, len(content)]))
    marks = st.sampled_from([b"\t", b"\n", b",", b"-", b'"', b"9" * 20, b"nan", b"\xff", b"\0"])
    content = content[:start] + data.draw(marks | st.binary(max_size=4)) + content[stop:]
    write(files | {name: gzip.compress(content) if is_inside else content})
    with suppress(InputError):
        graph = load_dataset(tmp_path).whole
        for (source, _, target), matrix in graph.edges.items():
            assert matrix.shape == (len(graph.ids[source]), len(graph.ids[target]))
            assert (matrix.data > 0).all()
