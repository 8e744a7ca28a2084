"""Checks a workbook's size before it is parsed: a sheet is held whole, with its empty cells."""

import io
import re
import zipfile
from typing import IO

from hetero_experts.data.readers.faults import reading
from hetero_experts.data.readers.limits import check_archive, check_cells

# An element that closes itself is a cell with a format and no value.
_FILLED_CELL = re.compile(rb'<(?:\w+:)?c r="([A-Z]{1,3})(\d{1,9})"[^<>]*(?<!/)>')


def check_workbook(content: io.BytesIO) -> None:
    """Refuse one that unpacks too far, or in which a stray cell makes a sheet too large."""
    if zipfile.is_zipfile(content):
        with zipfile.ZipFile(content) as archive:
            check_archive(archive, content.getbuffer().nbytes)
            for name in archive.namelist():
                if re.fullmatch(r"xl/worksheets/[^/]+\.xml", name):
                    with archive.open(name) as sheet:
                        _check_sheet(sheet)
    content.seek(0)


def _check_sheet(sheet: IO[bytes]) -> None:
    columns, last_row, tail = {b"A"}, 1, b""
    while block := sheet.read(2**22):
        if cells := _FILLED_CELL.findall(tail + block):
            letters, rows = zip(*cells, strict=True)
            columns, last_row = columns.union(letters), max(last_row, *map(int, set(rows)))
        tail = block[-200:]
    last = max(columns, key=lambda letters: (len(letters), letters)).decode()
    width = sum((ord(letter) - 64) * 26**place for place, letter in enumerate(reversed(last)))
    with reading(f"a sheet reaches to cell {last}{last_row}"):
        check_cells(width * last_row)
