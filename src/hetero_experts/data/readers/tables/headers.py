"""Matches the column names in ``graph.yml`` to those in a file."""

import re
import unicodedata

from hetero_experts.errors import InputError, unknown_name


def plain(name: str) -> str:
    """A column's name without what people vary: letter case, spaces, hyphens and underscores."""
    return re.sub(r"[\s_\-\ufeff\u200b]+", "", unicodedata.normalize("NFKC", name).casefold())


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
