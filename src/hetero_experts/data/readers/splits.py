"""Checks a fixed split whose parts list nodes by their rows."""

from collections.abc import Callable, Mapping
from typing import TypeVar

import numpy as np
import pandas as pd

from hetero_experts.errors import InputError

File = TypeVar("File")


def checked_split(
    parts: Mapping[str, File], load: Callable[[File], np.ndarray], count: int
) -> dict[str, pd.Index]:
    """Load each part's file, and refuse a node that is not among ``count`` or is named twice."""
    split, uses = {}, np.zeros(count, dtype=np.int64)
    for part, file in parts.items():
        ids = load(file).ravel()
        if len(outside := ids[(ids < 0) | (ids >= count)]):
            raise InputError(f"{file} names node {outside.max()}, outside 0 to {count - 1}.")
        uses += np.bincount(ids, minlength=count)
        if uses.max() > 1:
            raise InputError(f"{file} names node {uses.argmax()}, which its split already has.")
        split[part] = pd.Index(ids)
    return split
