"""Finds node types that came about by a slip in an edge table's name."""

import re
from collections.abc import Mapping, Set
from difflib import SequenceMatcher
from itertools import product

import pandas as pd

from hetero_experts.errors import InputError

_ALIKE = 0.85


def check_type_names(ids: Mapping[str, pd.Index], listed: Set[str], linked: Set[str]) -> list[str]:
    """Refuse a type without a table that seems to be another one, and note those without edges.

    It has mostly the other's ids, and its name but for case and plural. Or two of these hold: the
    names are alike, the other has no edges, and the ids are no numbers, which overlap by chance.
    """
    for name, other in product(sorted(linked - listed), ids):
        if name == other or not len(ids[name]):
            continue
        one, two = _stem(name), _stem(other)
        alike = SequenceMatcher(None, one, two).ratio() >= _ALIKE
        alike &= re.findall(r"\d", one) == re.findall(r"\d", two)
        signs = alike, other not in linked, not ids[name][:100].astype(str).str.isdigit().all()
        suspect = one == two or sum(signs) >= 2
        if suspect and (ids[other].get_indexer(ids[name]) >= 0).mean() > 0.5:
            raise InputError(
                f"Edges name the type {name!r}, which has no table, with the ids of {other!r}. "
                "Use one name if they are one type, or else give each a table."
            )
    return [f"{name}: no edge mentions this type." for name in ids if linked and name not in linked]


def _stem(name: str) -> str:
    return re.sub(r"(ies|y|e?s|e)$", "", re.sub(r"[\W_]", "", name.casefold()))
