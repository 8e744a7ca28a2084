"""Reads CSV and its relatives. Every cell stays text, and a malformed row is refused."""

import bz2
import csv
import gzip
import io
import lzma
import re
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
_SEPARATORS = "\t;|,"  # commas last, as names hold them far more often than the others
_TOTALS = ("total", "totals", "grand total", "sum")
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

    @property
    def has_distinct_header(self) -> bool:
        """Whether there is a header that no row of data would equal by chance."""
        return self.lines_above > 0 and len(self.header) > 1


def read_delimited(path: Path, table: Table, columns: list[str]) -> pd.DataFrame:
    """Read some columns as text. ``attrs["separator"]`` tells how the fields were separated."""
    with tempfile.TemporaryDirectory() as folder:
        body = Path(folder) / "body.csv"
        with _open_text(path, table.encoding) as text, body.open("w", encoding="utf-8") as copy:
            top = list(islice(text, _LINES_SEARCHED_FOR_HEADER))
            layout = _find_layout(top, table, columns)
            places = _find_places(layout, columns)
            # Lines without content become empty, as do copies of the header in joined files.
            header = top[layout.lines_above - 1] if layout.has_distinct_header else None
            filler = f"{layout.separator} \t\n\x1a"
            for lines in (top[layout.lines_above :], text):
                copy.writelines(
                    line if line != header and line.strip(filler) else "\n" for line in lines
                )
        frame = _parse(body, layout, table.quote, {0, *places})
    _refuse_totals(frame[0].dropna())
    frame = frame[places].set_axis(columns, axis=1)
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
    lines = {number: line for number, line in enumerate(top, 1) if line.strip()}
    if not lines:
        raise InputError("the file is empty.")
    if "\0" in (first := next(iter(lines.values()))):
        raise InputError("this is not text in the expected `encoding`, or not a table at all.")
    if table.columns:
        return _headerless(first, table, table.columns)
    wanted = set(map(plain, columns))

    def merit(layout: _Layout) -> tuple[int, bool]:
        names = [plain(name) for name in layout.header if name.strip()]
        return len(wanted.intersection(names)), len(names) > 1

    return max((_as_header(line, number, table) for number, line in lines.items()), key=merit)


def _headerless(first: str, table: Table, names: list[str]) -> _Layout:
    present = set(re.sub('"[^"]*"', "", first)).intersection(_SEPARATORS)
    if len(present) > 1 and not table.separator:
        raise InputError(
            f"the fields may be separated by any of {sorted(present)}. Set `separator`."
        )
    _, separator, fields = _as_header(first, 0, table)
    if list(map(plain, fields)) == list(map(plain, names)):
        raise InputError("the file has a header, so leave `columns` out.")
    return _Layout(0, separator, names)


def _as_header(line: str, number: int, table: Table) -> _Layout:
    sniffer = csv.Sniffer()
    sniffer.preferred = list(_SEPARATORS)
    try:
        separator = table.separator or sniffer.sniff(line[:500], _SEPARATORS).delimiter
        quote = table.quote or None
        (names,) = csv.reader([line], delimiter=separator, quotechar=quote, skipinitialspace=True)
    except csv.Error:  # a single column
        return _Layout(number, table.separator or ",", [line.strip().strip(table.quote)])
    return _Layout(number, separator, names)


def _find_places(layout: _Layout, columns: list[str]) -> list[int]:
    try:
        return find_columns(layout.header, columns)
    except InputError as error:
        if set(map(plain, layout.header)).isdisjoint(map(plain, columns)):
            hint = "If that is not its header, set `separator` or name the `columns`."
            raise InputError(f"{error} {hint}") from None
        raise


def _refuse_totals(first_column: pd.Series) -> None:
    last = first_column.iloc[-1] if len(first_column) else ""
    if last.strip(" :").lower() in _TOTALS and (first_column == last).sum() == 1:
        raise InputError(
            f"the last row, {last!r}, looks like a row of totals. Remove it or, if it is data, "
            "move it up."
        )


def _parse(body: Path, layout: _Layout, quote: str, places: set[int]) -> pd.DataFrame:
    """Return the columns at ``places``, named by those numbers."""
    arguments = {
        "path": str(body),
        "columns": {str(place): "VARCHAR" for place in range(len(layout.header))},
        "wanted": list(map(str, places)),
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
        if "COLUMNS" in kind:
            cause = f"does not have {len(layout.header)} fields separated by {layout.separator!r}"
        elif "QUOTE" in kind:
            cause = "has a stray or unclosed quote; set `quote: ''` if quotes are plain text here"
        else:
            cause = f"is malformed ({kind.lower()})"
        raise InputError(f"line {line + layout.lines_above} {cause}.")
    return content.to_pandas().rename(columns=int).apply(_unquote_aligned, quote=quote)


def _unquote_aligned(column: pd.Series, quote: str) -> pd.Series:
    """Remove the quotes that the parser misses because several spaces come before them."""
    if not column.str.startswith("  ").any():
        return column
    mark = re.escape(quote)
    return column.str.replace(rf"^ {{2,}}{mark}(.*){mark} *$", r"\1", regex=True)
