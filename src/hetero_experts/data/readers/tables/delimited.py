"""Reads CSV and its relatives. Every cell stays text, and a malformed row is refused."""

import csv
import io
import json
import re
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain, dropwhile, islice
from pathlib import Path
from typing import IO, Any, NamedTuple

import duckdb
import pandas as pd

from hetero_experts.data.readers.compression import Content
from hetero_experts.data.readers.limits import LONGEST_LINE, check_cells
from hetero_experts.data.readers.tables import headers
from hetero_experts.data.readers.tables.spec import Table
from hetero_experts.data.readers.tables.totals import ends_in_totals, totals_error
from hetero_experts.errors import InputError

_SEPARATORS = "\t;|,"  # commas last, as names hold them far more often than the others
_BLOCK = 2**20
_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?\W*', re.IGNORECASE)
_COMMENT_LINE = re.compile(r"#+( |$)")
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


def read_delimited(source: Content, table: Table, columns: list[str]) -> pd.DataFrame:
    """Read some columns as text. ``attrs["separator"]`` tells how the fields were separated."""
    with tempfile.TemporaryDirectory() as folder:
        body = Path(folder) / "body.csv"
        with (
            _as_text(source.stream, table.encoding) as text,
            body.open("w", encoding="utf-8") as copy,
        ):
            top = list(islice(_whole_lines(text, 1), headers.ROWS_SEARCHED))
            layout = _find_layout(top, table, columns)
            places = _find_places(layout, columns)
            is_wrapped = any("\n" in name for name in layout.header)
            is_distinct = len(layout.header) > 1 and not (table.columns or is_wrapped)
            # Lines without content become empty, as do copies of the header in joined files.
            filler = f"[{re.escape(layout.separator)} \t\x1a]+"
            header = re.escape(top[layout.lines_above - 1].rstrip("\n")) if is_distinct else filler
            empty = re.compile(f"\n(?:{filler}|{header})(?![^\n])")
            rows = 0
            for block in chain(["".join(top[layout.lines_above :])], _whole_lines(text, _BLOCK)):
                rows += block.count("\n")
                check_cells(rows * len(places) / source.share_read())
                copy.write(empty.sub("\n", "\n" + block)[1:])
        frame = _parse(body, layout, table.quote, {0, *places})
    if ends_in_totals(first_column := frame[0].dropna()):
        raise totals_error(first_column.iloc[-1])
    frame = frame[places].set_axis(columns, axis=1)
    frame.attrs["separator"] = layout.separator
    return frame


@contextmanager
def _as_text(stream: io.BufferedReader, encoding: str) -> Iterator[IO[str]]:
    if encoding == "utf-8-sig":
        encoding = json.detect_encoding(stream.peek(4))  # UTF-8, UTF-16 or UTF-32, for any text
    try:
        with io.TextIOWrapper(stream, encoding) as text:
            yield text
    except UnicodeError:
        raise InputError(
            f"this is not {encoding.removesuffix('-sig')} text. Save it as UTF-8, or name "
            "its `encoding`, such as cp1252."
        ) from None


def _whole_lines(text: IO[str], size: int) -> Iterator[str]:
    """Yield blocks of at least ``size`` characters that end where a line does."""
    while block := text.read(size):
        rest = "" if block.endswith("\n") else text.readline(LONGEST_LINE)
        if len(rest) == LONGEST_LINE:
            raise InputError(f"a line has over {LONGEST_LINE:,} characters.")
        yield block + rest


def _find_layout(top: list[str], table: Table, columns: list[str]) -> _Layout:
    lines = {number: line for number, line in enumerate(top, 1) if line.strip()}
    if declared := _SEPARATOR_LINE.fullmatch(lines.get(1, "")):
        table = table.model_copy(update={"separator": table.separator or declared[1]})
        del lines[1]
    if not lines:
        raise InputError("the file is empty.")
    if re.search(r"^\x00|\x00\w", next(iter(lines.values()))):  # NUL may only pad a field
        raise InputError("this is not text in the expected `encoding`, or not a table at all.")
    if table.columns:
        data = dict(dropwhile(lambda each: _COMMENT_LINE.match(each[1]), lines.items()))
        return _headerless(top, min(data or lines), table, table.columns)
    layouts = [_as_header(top, number, table) for number in lines]
    return layouts[headers.find_header([layout.header for layout in layouts], columns)]


def _headerless(top: list[str], number: int, table: Table, names: list[str]) -> _Layout:
    """The separator is the one that gives the first row a field for each name."""
    lines = top[number - 1 :]
    fitting = [
        each
        for each in table.separator or _SEPARATORS
        if len(names) > 1 and len(next(_split(lines, each, table))) == len(names)
    ]
    if len(fitting) > 1:
        raise InputError(
            f"the fields may be separated by any of {sorted(fitting)}. Set `separator`."
        )
    separator = fitting[0] if fitting else _as_header(top, number, table).separator
    headers.refuse_header(next(_split(lines, separator, table)), names)
    return _Layout(number - 1, separator, names)


def _split(lines: Iterable[str], separator: str, table: Table) -> Iterator[list[str]]:
    quote = table.quote or None
    return csv.reader(lines, delimiter=separator, quotechar=quote, skipinitialspace=True)


def _is_one_row(lines: list[str], table: Table) -> bool:
    separators = table.separator or _SEPARATORS
    return any(len(list(_split(lines, each, table))) == 1 for each in separators)


def _as_header(top: list[str], number: int, table: Table) -> _Layout:
    """Read a line as a header, with the next lines if a quoted name goes on in them."""
    line = top[number - 1]
    if table.quote and line.count(table.quote) % 2:
        closing = (end for end in range(number, len(top)) if top[end].count(table.quote) % 2)
        if (end := next(closing, None)) and _is_one_row(top[number - 1 : end + 1], table):
            line, number = "".join(top[number - 1 : end + 1]), end + 1
    sniffer = csv.Sniffer()
    sniffer.preferred = list(_SEPARATORS)
    try:
        separator = table.separator or sniffer.sniff(line[:500], _SEPARATORS).delimiter
        (names,) = _split([line], separator, table)
    except csv.Error:  # a single column
        return _Layout(number, table.separator or ",", [line.strip().strip(table.quote)])
    return _Layout(number, separator, names)


def _find_places(layout: _Layout, columns: list[str]) -> list[int]:
    try:
        return headers.find_columns(layout.header, columns)
    except InputError as error:
        if set(map(headers.plain, layout.header)).isdisjoint(map(headers.plain, columns)):
            hint = "If that is not its header, set `separator` or name the `columns`."
            raise InputError(f"{error} {hint}") from None
        raise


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
