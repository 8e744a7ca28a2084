"""A workbook gives the same graph as the clean CSV, or a message that names the cause."""

import gzip
import io
from datetime import date, datetime

import openpyxl
import pandas as pd
import pytest

from hetero_experts.data.readers import load_dataset
from hetero_experts.errors import InputError
from tests.data.readers.support import weights, zipped

CLEAN = """id,price,seen,open,maker,kind
007,1.234,2020-02-01 00:00,TRUE,12,TRUE
7,,2020-03-04 12:30,FALSE,12,FALSE
NA,2,,TRUE,,TRUE
"""
HEADER = ["id", "price", "seen", "open", "maker", "kind"]
ROWS = [
    ["007", 1.234, date(2020, 2, 1), True, 12.0, True],
    [7.0, None, datetime(2020, 3, 4, 12, 30), False, 12, False],
    ["NA", 2, None, True, None, True],
]
TABLE = [HEADER, *ROWS]
NOTES = [["Read me"], ["id", "The item's number"]]


def workbook(*sheets, merged=()):
    """Write sheets called S0, S1 and so on, and merge some cells of the first."""
    book = openpyxl.Workbook()
    book.remove(book.active)
    for number, rows in enumerate(sheets):
        sheet = book.create_sheet(f"S{number}")
        for row in rows:
            sheet.append(row)
    for cells in merged:
        book["S0"].merge_cells(cells)
    content = io.BytesIO()
    book.save(content)
    return content.getvalue()


def changed(**columns):
    """The table with other cells in some columns."""
    frame = pd.DataFrame(ROWS, columns=HEADER, dtype=object)
    for name, cells in columns.items():
        frame[name] = pd.Series(cells, dtype=object)
    return [HEADER, *frame.to_numpy().tolist()]


@pytest.fixture
def read(write):
    def read(content, name="items.xlsx", seen="seen", **options):
        table = {"file": name, **options}
        ends = {
            "source": {"type": "item", "column": "id"},
            "target": {"type": "maker", "column": "maker"},
        }
        spec = {
            "nodes": {"item": {**table, "id": "id", "features": ["price", seen, "open"]}},
            "edges": [{**table, **ends, "name": "by"}],
            "task": {"classify": {"type": "item", "label": "kind"}},
        }
        data = load_dataset(write({"graph.yml": spec, name: content}))
        attributes = data.graph.attributes["item"].set_axis(data.graph.ids["item"])
        return attributes.to_csv(), weights(data.graph, "by"), data.task.labels.to_dict()

    return read


SAME = {
    "plain": (workbook(TABLE), {}),
    "title": (workbook([["Items"], ["Exported", date(2021, 1, 1)], [], *TABLE]), {}),
    "margins": (workbook([[], *([None, *row] for row in TABLE)]), {}),
    "empty rows": (workbook([HEADER, [], ROWS[0], [" "], *ROWS[1:]]), {}),
    "repeated header": (workbook([*TABLE[:2], HEADER, *TABLE[2:]]), {}),
    "totals": (workbook([*TABLE, [], ["Total", 3.234, None, None, 24]]), {}),
    "errors": (workbook(changed(price=[1.234, "#DIV/0!", 2], maker=[12, 12, "#N/A"])), {}),
    "text among numbers": (workbook(changed(price=[1.234, "n/a", "2,0"])), {}),
    "decimal comma": (workbook(changed(price=[1.234, None, "2"])), {"decimal": ","}),
    "marker": (workbook(changed(price=[1.234, -999, 2])), {"missing": "-999"}),
    "date format": (workbook(TABLE), {"seen": {"column": "seen", "format": "%d/%m/%Y"}}),
    "merged cells": (workbook(TABLE, merged=["E2:E3"]), {}),
    "merged header": (workbook([HEADER, [None, "EUR"], *ROWS], merged=["A1:A2"]), {}),
    "other sheets": (workbook(NOTES, [], TABLE), {}),
    "named sheet": (workbook(TABLE[:2], TABLE), {"sheet": "s1"}),
    "headerless": (workbook(NOTES, ROWS), {"columns": HEADER}),
    "gzip": (gzip.compress(workbook(TABLE)), {"name": "items.XLSM.gz"}),
    "zip": (zipped({"items.xlsx": workbook(TABLE)}), {"name": "items.zip"}),
    "other extension": (workbook(TABLE), {"name": "items.bin", "format": "excel"}),
}


@pytest.mark.parametrize(("content", "options"), SAME.values(), ids=SAME)
def test_gives_the_same_graph_as_the_csv(read, content, options):
    assert read(content, **options) == read(CLEAN, "items.csv")


REFUSED = {
    "2 sheets have the columns.*`sheet` to one of 'S0', 'S2'": (workbook(TABLE, NOTES, TABLE), {}),
    "0 sheets have the columns.*'S0', 'S1'": (workbook(NOTES, NOTES), {}),
    "Unknown sheet 'items'.*S0": (workbook(TABLE), {"sheet": "items"}),
    "'S1' is empty": (workbook(TABLE, []), {"sheet": "S1"}),
    "sheet 'S0': Unknown column 'kind'": (workbook([row[:-1] for row in TABLE]), {}),
    "has no rows": (workbook([HEADER]), {}),
    "has a header": (workbook(TABLE), {"columns": HEADER}),
    "6 columns, but `columns` names 7": (workbook(ROWS), {"columns": [*HEADER, "more"]}),
    "'Total', looks like a row of totals": (workbook([*TABLE, ["Total", 5]]), {}),
    "row 6, 'Source: us', stands apart below": (workbook([*TABLE, [], ["Source: us"]]), {}),
    "row 1, 'Items', stands apart above": (workbook([["Items"], [], *ROWS]), {"columns": HEADER}),
    "'1.500' can be read in two ways": (workbook(changed(price=["1.500", None, "2"])), {}),
    "'id'.*lost its last digits": (workbook(changed(id=["a", 1.2345678901234567e18, "b"])), {}),
    "'seen'.*'31/01/2020'": (
        workbook(changed(seen=[date(2020, 2, 1), date(2020, 2, 2), "31/01/2020"])),
        {},
    ),
    "damaged": (workbook(TABLE)[:-100], {}),
}


@pytest.mark.parametrize("cause", REFUSED)
def test_names_the_file_and_the_cause(read, cause):
    content, options = REFUSED[cause]
    with pytest.raises(InputError, match=rf"items\.xlsx.*{cause}"):
        read(content, **options)


def test_an_id_alone_below_an_empty_row_is_a_node(read):
    assert read(workbook([*TABLE, [], ["p9"]])) == read(CLEAN + "p9,,,,,\n", "items.csv")


def test_reads_opendocument(read):
    cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
    text = CLEAN.replace("1.234", "1.25")
    rows = "".join(
        f"<table:table-row>{''.join(map(cell.format, line.split(',')))}</table:table-row>"
        for line in text.splitlines()
    )
    files = {
        "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
        "META-INF/manifest.xml": "<manifest:manifest/>",
        "content.xml": f'<table:table table:name="S0">{rows}</table:table>',
    }
    assert read(zipped(files), "items.ods") == read(text, "items.csv")
