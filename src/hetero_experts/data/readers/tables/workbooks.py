"""Reads a sheet of an Excel or OpenDocument workbook. Numbers and dates keep their types."""

import io
import math
import zipfile

import numpy as np
import pandas as pd
import python_calamine as calamine

from hetero_experts.data.readers.limits import check_archive
from hetero_experts.data.readers.tables import headers
from hetero_experts.data.readers.tables.cells import is_number, written
from hetero_experts.data.readers.tables.spec import Table
from hetero_experts.data.readers.tables.totals import ends_in_totals, totals_error
from hetero_experts.errors import InputError, preview, unknown_name

# The first and last row of cells that are merged downwards, and their column.
_Span = tuple[int, int, int]


def read_workbook(content: io.BytesIO, table: Table, columns: list[str]) -> pd.DataFrame:
    """Read some columns of the sheet that ``table`` names, or of the only one that has them.

    ``attrs["note"]`` tells of a row that was left out.
    """
    if zipfile.is_zipfile(content):
        with zipfile.ZipFile(content) as archive:
            check_archive(archive, content.getbuffer().nbytes)
    content.seek(0)
    try:
        with calamine.load_workbook(content) as book:
            kind = calamine.SheetTypeEnum.WorkSheet
            names = [each.name for each in book.sheets_metadata if each.typ == kind]
            if table.sheet:
                names = [_find_sheet(names, table.sheet)]
            sheets = [_Sheet(book, name, table, columns) for name in names]
    except calamine.PasswordError:
        raise InputError("the workbook needs a password. Save it without one.") from None
    except calamine.CalamineError as error:
        if "Cell limit" in str(error):
            raise InputError(
                "a sheet spans over 100 million cells. Delete any stray cell far from the table."
            ) from None
        raise InputError(
            f"this is not a workbook, or is damaged ({error}). If it is text, set `format: csv`."
        ) from None
    sheet = _choose([sheet for sheet in sheets if sheet.rows], table, columns)
    try:
        frame = sheet.read()
    except InputError as error:
        raise InputError(f"in sheet {sheet.name!r}: {error}") from None
    frame.attrs["separator"] = ";"  # as in such files, the text 1.234 may be a thousand
    return frame


class _Sheet:
    """A sheet's cells and its header. Empty cells and errors such as ``#N/A`` are ``""``."""

    def __init__(
        self, book: calamine.CalamineWorkbook, name: str, table: Table, columns: list[str]
    ) -> None:
        self.name, self.columns, self.given_names = name, columns, table.columns
        sheet, spans = _load(book, name)
        self.rows = sheet.to_python()
        self.rows_above = sheet.start[0] if sheet.start else 0
        for first, last, column in spans:
            for row in self.rows[first + 1 : last + 1]:
                row[column] = self.rows[first][column]
        self.header, self.start = table.columns or [], 0
        if self.rows and not table.columns:
            top = [list(map(written, row)) for row in self.rows[: headers.ROWS_SEARCHED]]
            place = headers.find_header(top, columns)
            self.header = top[place]
            self.start = 1 + max([place, *(last for first, last, _ in spans if first <= place)])

    @property
    def fits(self) -> bool:
        """Whether the sheet has the wanted columns."""
        if self.given_names:
            return len(self.rows[0]) == len(self.header)
        return set(map(headers.plain, self.columns)) <= set(map(headers.plain, self.header))

    def read(self) -> pd.DataFrame:
        places = headers.find_columns(self.header, self.columns)
        if self.given_names:
            if not self.fits:
                raise InputError(
                    f"there are {len(self.rows[0])} columns, but `columns` names "
                    f"{len(self.header)}."
                )
            headers.refuse_header(list(map(written, self.rows[0])), self.given_names)
        body = self._body()
        if self.given_names:
            _refuse_remarks(body, "above")
        _refuse_remarks(body[::-1], "below")
        data = _without_totals(body)
        frame = data[places].infer_objects().set_axis(self.columns, axis=1).reset_index(drop=True)
        if len(data) < len(body):
            frame.attrs["note"] = f"dropped row {body.index[-1]} of {self.name!r}, the totals."
        return frame

    def _body(self) -> pd.DataFrame:
        """The rows that have content and are no copy of the header, by their number."""
        header = self.rows[self.start - 1] if self.start and len(self.header) > 1 else None
        rows = {
            number: list(map(_value, row))
            for number, row in enumerate(self.rows[self.start :], self.rows_above + self.start + 1)
            if row != header
        }
        body = pd.DataFrame(list(rows.values()), list(rows), range(len(self.header)), object)
        return body.dropna(how="all")


def _find_sheet(names: list[str], name: str) -> str:
    alike = [each for each in names if headers.plain(each) == headers.plain(name)]
    if name not in alike and len(alike) != 1:
        raise unknown_name("sheet", name, names)
    return name if name in alike else alike[0]


def _load(book: calamine.CalamineWorkbook, name: str) -> tuple[calamine.CalamineSheet, list[_Span]]:
    try:
        sheet = book.get_sheet_by_name(name, load_merged_cells=True)
    except calamine.MergedCellsNotSupported:
        return book.get_sheet_by_name(name, load_merged_cells=False), []
    top, left = sheet.start or (0, 0)
    return sheet, [
        (first - top, last - top, column - left)
        for (first, column), (last, _) in sheet.merged_cell_ranges
        if top <= first < last and 0 <= column - left < sheet.width
    ]


def _choose(sheets: list[_Sheet], table: Table, columns: list[str]) -> _Sheet:
    if not sheets:
        empty = f"the sheet {table.sheet!r}" if table.sheet else "every sheet"
        raise InputError(f"{empty} is empty.")
    fitting = [sheet for sheet in sheets if sheet.fits or len(sheets) == 1]
    if len(fitting) != 1:
        raise InputError(
            f"{len(fitting)} sheets have the columns {preview(map(repr, columns), 10)}. Set "
            f"`sheet` to one of {preview((repr(sheet.name) for sheet in fitting or sheets), 40)}."
        )
    return fitting[0]


def _value(cell: object) -> object:
    if isinstance(cell, str):
        return cell if cell.strip() else np.nan
    return written(cell) if isinstance(cell, bool) else cell


def _refuse_remarks(body: pd.DataFrame, where: str) -> None:
    """Refuse lone cells that come first, if an empty row sets them apart from fuller rows."""
    is_full = body.notna().to_numpy().sum(axis=1) > 1
    lone = int(is_full.argmax()) if is_full.any() else 0
    if not lone or abs(body.index[lone] - body.index[0]) == lone:
        return
    text = written(body.iloc[0].dropna().iloc[0])
    if where == "above" or " " in text.strip():  # single words below are ids without attributes
        raise InputError(
            f"row {body.index[0]}, {text[:60]!r}, stands apart {where} "
            "the table, like a remark. Remove it or, if it is data, the empty rows."
        )


def _without_totals(body: pd.DataFrame) -> pd.DataFrame:
    """Drop a last row of totals if its numbers are the sums of their columns."""
    if body.empty:
        return body
    last, rest = body.iloc[-1].dropna(), body.iloc[:-1]
    if not ends_in_totals(body[last.index[0]]):
        return body
    sums = [
        math.isclose(total, sum(filter(is_number, rest[column])))
        for column, total in last.items()
        if is_number(total)
    ]
    if not (sums and all(sums) and len(rest) > 1):
        raise totals_error(last.iloc[0])
    return rest
