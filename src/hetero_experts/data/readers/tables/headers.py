"""Finds a file's header, and the columns that ``graph.yml`` names in it."""

import re
import unicodedata

from hetero_experts.errors import InputError, unknown_name

ROWS_SEARCHED = 50


def plain(name: str) -> str:
    """A column's name without what people vary: letter case, spaces, hyphens and underscores."""
    return re.sub(r"[\s_\-\ufeff\u200b]+", "", unicodedata.normalize("NFKC", name).casefold())


def find_header(rows: list[list[str]], wanted: list[str]) -> int:
    """Return the position of the first row with the most wanted names. Titles may be above it."""
    sought = set(map(plain, wanted))

    def merit(place: int) -> tuple[int, bool]:
        names = [plain(name) for name in rows[place] if name.strip()]
        return len(sought.intersection(names)), len(names) > 1

    return max(range(len(rows)), key=merit)


def refuse_header(first_row: list[str], names: list[str]) -> None:
    """Refuse a file that is said to have no header, but starts with the names of its columns."""
    if [plain(cell).lstrip("#") for cell in first_row] == list(map(plain, names)):
        raise InputError("the file has a header, so leave `columns` out.")


def find_columns(header: list[str], wanted: list[str]) -> list[int]:
    """Return each wanted column's position. An exact name wins over another spelling of it."""
    exact: dict[str, list[int]] = {}
    loose: dict[str, list[int]] = {}
    for place, name in enumerate(header):
        exact.setdefault(name.strip(), []).append(place)
        loose.setdefault(plain(name), []).append(place)
    places = []
    for name in wanted:
        found = exact.get(name) or loose.get(plain(name))
        if not found:
            raise unknown_name("column", name, [each[:40] for each in exact if each])
        if len(found) > 1:
            raise InputError(f"{len(found)} columns are called {name!r}. Rename all but one.")
        places += found
    return places
