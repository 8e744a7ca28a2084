"""Free text, as the words that it consists of."""

import re

import pandas as pd

# Scripts that put no spaces between words count by the character.
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[{_UNSPACED}]|(?:(?![{_UNSPACED}])[\w\u0300-\u036f\u0900-\u0dff])+")
_SAMPLE = 2000
_FEWEST_WORDS = 2


def words_of(column: pd.Series) -> pd.Series:
    """Turn each cell into its list of words, in lower case. A list stays as it is."""

    def split(cell: object) -> list[str]:
        if isinstance(cell, list):
            return cell
        return [] if pd.isna(cell) else _WORD.findall(str(cell).casefold())

    return column.astype(object).map(split)


def is_prose(column: pd.Series) -> bool:
    """Whether the cells have several words each, and mostly differ, so are no categories."""
    cells = column.dropna()
    if cells.dtype == object or cells.nunique() <= len(cells) / 10:
        return False
    sample = cells.sort_values().iloc[:: len(cells) // _SAMPLE + 1]
    return words_of(sample).map(len).mean() > _FEWEST_WORDS
