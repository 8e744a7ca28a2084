"""Reads CSV and its relatives. Every cell stays text, and a malformed row is refused."""

import bz2
import csv
import gzip
import io
import lzma
import tempfile
import zipfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import islice
from pathlib import Path
from typing import IO, Any, NamedTuple

import duckdb
import pandas as pd

from hetero_experts.data.readers.tables.headers import find_columns, plain
from hetero_experts.data.readers.tables.spec import Table
from hetero_experts.errors import InputError

_LINES_SEARCHED_FOR_HEADER = 50
_OPENERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
_OFFLINE: dict[str, Any] = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
}
_QUERY = """
    SELECT COLUMNS($wanted) FROM read_csv(
        $path, columns = $columns, delim = $separator, quote = $quote, escape = $quote,
        header = false, auto_detect = false, store_rejects = true, rejects_limit = 1
    )
"""


class _Layout(NamedTuple):
    lines_above: int
    separator: str
    header: list[str]


def read_delimited(path: Path, table: Table, columns: list[str]) -> pd.DataFrame:
    """Read some columns as text. ``attrs["separator"]`` tells how the fields were separated."""
    with tempfile.TemporaryDirectory() as folder:
        body = Path(folder) / "body.csv"
        with _open_text(path, table.encoding) as text, body.open("w", encoding="utf-8") as copy:
            top = list(islice(text, _LINES_SEARCHED_FOR_HEADER))
            layout = _find_layout(top, table, columns)
            places = find_columns(layout.header, columns)
            # Lines without content become empty, as do copies of the header in joined files.
            header = None if table.columns else top[layout.lines_above - 1]
            filler = f"{layout.separator} \t\n\x1a"
            for lines in (top[layout.lines_above :], text):
                copy.writelines(
                    line if line != header and line.strip(filler) else "\n" for line in lines
                )
        frame = _parse(body, layout, table.quote, places).set_axis(columns, axis=1)
    frame.attrs["separator"] = layout.separator
    return frame


@contextmanager
def _open_text(path: Path, encoding: str) -> Iterator[IO[str]]:
    with ExitStack() as stack:
        if path.suffix.lower() == ".zip":
            archive = stack.enter_context(zipfile.ZipFile(path))
            stream = archive.open(_only_member(archive))
        else:
            stream = _OPENERS.get(path.suffix.lower(), open)(path, "rb")
        try:
            yield stack.enter_context(io.TextIOWrapper(stream, encoding))
        except UnicodeError:
            raise InputError(
                f"this is not {encoding.removesuffix('-sig')} text. Save it as UTF-8, or name "
                "its `encoding`, such as cp1252 or utf-16."
            ) from None


def _only_member(archive: zipfile.ZipFile) -> zipfile.ZipInfo:
    members = [
        member
        for member in archive.infolist()
        if not member.is_dir() and not Path(member.filename).name.startswith(".")
    ]
    if len(members) != 1:
        raise InputError(f"a zipped table must hold one file, and this holds {len(members)}.")
    if members[0].flag_bits & 1:
        raise InputError("the zip needs a password. Unpack it first.")
    return members[0]


def _find_layout(top: list[str], table: Table, columns: list[str]) -> _Layout:
    """The header is the first line with the most wanted names; what is above it is a title."""
    layouts = [
        _as_header(line, number, table) for number, line in enumerate(top, 1) if line.strip()
    ]
    if not layouts:
        raise InputError("the file is empty.")
    if table.columns:
        if list(map(plain, layouts[0].header)) == list(map(plain, table.columns)):
            raise InputError("the file has a header, so leave `columns` out.")
        return _Layout(0, layouts[0].separator, table.columns)
    wanted = set(map(plain, columns))

    def merit(layout: _Layout) -> tuple[int, bool]:
        names = [plain(name) for name in layout.header if name.strip()]
        return len(wanted.intersection(names)), len(names) > 1

    return max(layouts, key=merit)


def _as_header(line: str, number: int, table: Table) -> _Layout:
    try:
        separator = table.separator or csv.Sniffer().sniff(line[:2000], ",;\t|").delimiter
    except csv.Error:  # a single column
        separator = ","
    rows = csv.reader(
        [line], delimiter=separator, quotechar=table.quote or None, skipinitialspace=True
    )
    return _Layout(number, separator, next(rows))


def _parse(body: Path, layout: _Layout, quote: str, places: list[int]) -> pd.DataFrame:
    arguments = {
        "path": str(body),
        "columns": {f"c{place}": "VARCHAR" for place in range(len(layout.header))},
        "wanted": sorted({f"c{place}" for place in places}),
        "separator": layout.separator,
        "quote": quote,
    }
    try:
        with duckdb.connect(config=_OFFLINE) as connection:
            content = connection.sql(_QUERY, params=arguments).to_arrow_table()
            fault = connection.execute("SELECT line, error_type FROM reject_errors").fetchone()
    except duckdb.Error as error:
        raise ValueError(error) from error
    if fault:
        line, kind = fault
        cause = (
            f"does not have the {len(layout.header)} fields of the other rows"
            if "COLUMNS" in kind
            else "has a stray or unclosed quote; set `quote: ''` if quotes are plain text here"
        )
        raise InputError(f"line {line + layout.lines_above} {cause}.")
    return content.to_pandas()[[f"c{place}" for place in places]]
