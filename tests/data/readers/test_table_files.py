"""However a table is saved, it gives the same graph or a message that names the cause."""

import bz2
import csv
import gzip
import io
import lzma

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hetero_experts.data.readers import load_dataset
from hetero_experts.data.readers.tables.cells import note_lookalikes
from hetero_experts.data.readers.tables.sources import read_file
from hetero_experts.data.readers.tables.spec import Table
from hetero_experts.errors import InputError
from tests.data.readers.support import zipped

CLEAN = "item_id,price,kind\n007,1.5,a\n7,,b\nZoë 5,1234.25,a\n"
BODY = CLEAN.partition("\n")[2]
NAMES = {"columns": ["item_id", "price", "kind"]}
PARQUET = pd.read_csv(io.StringIO(CLEAN), dtype={"item_id": str}).to_parquet()


@pytest.fixture
def read(write):
    def read(content, name="items.csv", features=("price",), **options):
        table = {"file": name, "id": "item_id", "features": list(features), **options}
        spec = {"nodes": {"item": table}, "task": {"pretrain": {"type": "item"}}}
        graph = load_dataset(write({"graph.yml": spec, name: content})).graph
        return graph.attributes["item"].set_axis(graph.ids["item"])

    return read


SAME = {
    "semicolons, decimal commas": (CLEAN.replace(",", ";").replace(".", ","), {}),
    "comma in a name": (CLEAN.replace(",", ";").replace("kind", "kind, main"), {}),
    "tabs": (CLEAN.replace(",", "\t"), {}),
    "pipes": (CLEAN.replace(",", " | "), {}),
    "byte-order mark": ("\ufeff" + CLEAN.replace("\n", "\r\n"), {}),
    "old line ends": (CLEAN.replace("\n", "\r"), {}),
    "header spelling": (" Item ID ,PRICE,Kind\n" + BODY, {}),
    "wrapped names": ('"item\nid";price;"the\nkind"\n' + BODY.replace(",", ";"), {}),
    "title with a quote": ('"Items\n' + CLEAN.replace(",b", ',b"'), {}),
    "title": ("Items, by price,,\nsep=,\n\n" + CLEAN, {}),
    "empty rows": (CLEAN.replace("b\n", "b\n\n  \n,,\n"), {}),
    "joined files": (CLEAN.replace("b\n", "b\nitem_id,price,kind\n"), {}),
    "aligned quotes": (CLEAN.replace("\n7,", '\n   "7",'), {}),
    "grouped digits": (CLEAN.replace("1234.25", '"1,234.25"'), {}),
    "blank marker": (CLEAN.replace(",,", ",N/A,"), {}),
    "own blank marker": (CLEAN.replace(",,", ",-999,"), {"missing": "-999"}),
    "unseen characters": (CLEAN.replace("ë ", "e\u0308\u00a0"), {}),
    "headerless": (BODY, NAMES),
    "headerless, comments": ("# Items, priced\n#\n# id,price,kind\n" + BODY, NAMES),
    "headerless, declared separator": ("sep=:\n" + BODY.replace(",", ":"), NAMES),
    "headerless, other separator in a cell": (BODY.replace(",a", ",a;b", 1), NAMES),
    "headerless, null marker": (BODY.replace(",,", r",\N,"), NAMES),
    "declared separator": ("\ufeffsep=:\r\n" + CLEAN.replace(",", ":"), {}),
    "spreadsheet error": (CLEAN.replace(",,", ",#DIV/0!,"), {}),
    "padded id": (CLEAN.replace("007", "007\0\u200b"), {}),
    "utf-16": (CLEAN.encode("utf-16"), {"encoding": "utf-16"}),
    "cp1252": (CLEAN.encode("cp1252"), {"encoding": "cp1252"}),
    "Excel's Unicode text": (CLEAN.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"), {}),
    "zipped utf-16": (zipped({"a.txt": ("\ufeff" + CLEAN).encode("utf-16-be")}), {"name": "a.zip"}),
    "zstd": (pa.compress(CLEAN.encode(), "zstd", asbytes=True), {"name": "items.csv.zst"}),
    "gzipped Parquet": (gzip.compress(PARQUET), {"name": "items.parquet.gz"}),
    "zipped Parquet": (zipped({"items.PQ": PARQUET}), {"name": "items.zip"}),
    "Parquet named after its codec": (PARQUET, {"name": "items.parquet.gzip"}),
    "text named as a workbook": (CLEAN, {"name": "items.xls", "format": "csv"}),
    "gzip": (gzip.compress(CLEAN.encode()), {"name": "items.tsv.GZ"}),
    "bzip2": (bz2.compress(CLEAN.encode()), {"name": "items.csv.bz2"}),
    "xz": (lzma.compress(CLEAN.encode()), {"name": "items.csv.xz"}),
    "zip": (zipped({"a/items.csv": CLEAN, "__MACOSX/._items.csv": "\0"}), {"name": "items.zip"}),
    "odd path": (CLEAN, {"name": "it's [1]; a/items.csv"}),
}


@pytest.mark.parametrize(("content", "options"), SAME.values(), ids=SAME)
def test_gives_the_clean_result(read, content, options):
    expected = pd.DataFrame({"price": [1.5, np.nan, 1234.25]}, ["007", "7", "Zoë 5"])
    pd.testing.assert_frame_equal(read(content, **options), expected)


REFUSED = {
    "the file is empty": (b"", {}),
    "has no rows": ("item_id,price\n", {}),
    "no row has an id": ("item_id,price\n,1\n", {}),
    "Unknown column 'price'. Did you mean 'prize'": (CLEAN.replace("price", "prize"), {}),
    "set `separator`": (CLEAN.replace(",", " "), {}),
    "2 columns are called 'price'": (CLEAN.replace("kind", "price"), {}),
    "line 5 does not have 3 fields": (CLEAN + "8,1\n", {}),
    "line 7 does not have 3 fields": ("Title\n\n" + CLEAN + "8,1,5,a\n", {}),
    "line 2 has a stray or unclosed quote": (CLEAN.replace("1.5,a", '1.5,"a'), {}),
    "row of totals": (CLEAN + "Total,1235.75,\n", {}),
    "not utf-8 text.*`encoding`": (CLEAN.encode("cp1252"), {}),
    "not a table": (bytes(200), {}),
    "has a header": (CLEAN, NAMES),
    "Set `separator`": ("1;2,5\n", {"columns": ["item_id", "price"]}),
    "not a zip": (zipped({"items.csv": CLEAN})[:-30], {"name": "items.zip"}),
    "this holds 2": (zipped({"a.csv": CLEAN, "b.csv": CLEAN}), {"name": "items.zip"}),
    "Compressed file ended": (gzip.compress(CLEAN.encode())[:-12], {"name": "items.gz"}),
    "Parquet magic bytes": (CLEAN, {"format": "parquet"}),
    "not a workbook.*`format: csv`": (CLEAN, {"name": "items.xlsx"}),
    "Truncated": (pa.compress(CLEAN.encode(), "zstd", asbytes=True)[:-5], {"name": "items.zst"}),
    "line 3 does not have 3 fields": ("# Items\n1,2,a\n2,3\n", NAMES),
}


@pytest.mark.parametrize("cause", REFUSED)
def test_names_the_file_and_the_cause(read, cause):
    content, options = REFUSED[cause]
    with pytest.raises(InputError, match=rf"items\.\w+.*{cause}"):
        read(content, **options)


@pytest.fixture
def column(read):
    def column(cells, feature=None, **options):
        rows = "".join(f"{number};{cell}\n" for number, cell in enumerate(cells))
        features = [{"column": "x", **(feature or {})}]
        return read("item_id;x\n" + rows, features=features, **options)["x"].tolist()

    return column


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1.234,5", "\u22122", "1 000"], [1234.5, -2, 1000]),
        (["0.125", "1e3", "+.5"], [0.125, 1000, 0.5]),
        (["$1.50", "-$2"], [1.5, -2]),
        (["12 kg", "0,5 kg"], [12, 0.5]),
        (["(1.5)", "2", "3-"], [-1.5, 2, -3]),
        (["\uff11\uff0e\uff15", "2"], [1.5, 2]),
        (["TRUE", "false"], [1, 0]),
        (["1970-01-02", "1970-01-01T14:00:00+02:00"], [1, 0.5]),
        (["02/01/1970", "31/01/1970"], [1, 30]),
        (["1/2/1970", "1/31/1970"], [1, 30]),
        (["2 Jan 1970", "1 Feb 1970"], [1, 31]),
        (["A1", "B1", "NA", "2"], ["A1", "B1", "NA", "2"]),
    ],
)
def test_infers_the_type_of_a_column(column, cells, expected):
    assert column(cells) == expected


@pytest.mark.parametrize(
    ("cells", "cause", "remedy", "expected"),
    [
        (["1", "2", "many"], "'many'", {"feature": {"type": "category"}}, ["1", "2", "many"]),
        ([*"12345", *"x" * 9], "'x'", {"missing": "x"}, [1, 2, 3, 4, 5] + [np.nan] * 9),
        (["5 kg", "300 g"], "'5 kg'", {"feature": {"type": "category"}}, ["5 kg", "300 g"]),
        (["(1)", "-2", "3"], r"'\(1\)'", {"missing": "(1)"}, [np.nan, -2, 3]),
        (["1.234", "987"], "two ways", {"decimal": ","}, [1234, 987]),
        (["1,234", "987"], "two ways", {"decimal": ","}, [1.234, 987]),
        (["02/01/1970"], "two ways", {"feature": {"format": "%m/%d/%Y"}}, [31]),
        (["1970-01-02", "1970-02-30"], "'1970-02-30'", {"missing": "1970-02-30"}, [1, np.nan]),
    ],
)
def test_refuses_an_unclear_column_until_told(column, cells, cause, remedy, expected):
    with pytest.raises(InputError, match=rf"items\.csv, column 'x'.*{cause}"):
        column(cells)
    np.testing.assert_equal(column(cells, **remedy), expected)


@pytest.mark.parametrize("other", ["it's.", "it\u2019s", "\uff49t's"])
def test_points_out_values_that_differ_in_typography(other):
    notes = []
    note_lookalikes(pd.Series(["it's", "its", other]), "Ids", notes)
    assert notes == [f'Ids that look alike are kept apart: "it\'s", {other!r}.']


CELL = st.text(",;|\t\"' #\\aé1", max_size=5).map("x{}x".format)


@given(st.lists(st.tuples(CELL, CELL), min_size=1, max_size=4), st.sampled_from(",;\t|"))
def test_reads_back_what_a_csv_writer_wrote(tmp_path_factory, rows, separator):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows([("b", "c"), *rows])
    path = tmp_path_factory.mktemp("table") / "table.csv"
    path.write_bytes(text.getvalue().encode())
    frame = read_file(path, Table(file=path.name), ["b", "c"])
    assert list(frame.itertuples(index=False, name=None)) == rows
