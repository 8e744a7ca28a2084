"""Turns a node type's attributes into numbers on one scale."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from scipy import sparse

from hetero_experts.data.graphs.graph import Attributes
from hetero_experts.data.graphs.matrices import items_of, multi_hot
from hetero_experts.data.graphs.text import is_prose, words_of
from hetero_experts.errors import InputError, preview
from hetero_experts.storage import storable

# This many mostly zero, never negative columns are a bag of words rather than measurements.
_SMALLEST_BAG = 256
# The most rows that set the columns' scales.
_SCALING_ROWS = 100_000


@storable("attribute_encoder")
@dataclass(frozen=True, eq=False)
class AttributeEncoder:
    """What was learned about the columns of one node type.

    Attributes:
        numeric: The numeric columns' names; for a matrix, their positions.
        is_count: Which of them form a bag of words, weighted by TF-IDF.
        rarity: The bag's inverse document frequencies.
        centre: The median of each other numeric column, which also stands in for blanks.
        spread: Their typical distance from it.
        has_blanks: Which of them get an extra column that marks blanks.
        categories: For each text or list column, the values that occur more than once.
        words: For each column of free text, the inverse document frequency of each such word.
    """

    numeric: pd.Index
    is_count: np.ndarray
    rarity: np.ndarray
    centre: np.ndarray
    spread: np.ndarray
    has_blanks: np.ndarray
    categories: dict[str, pd.Index]
    words: dict[str, pd.Series] = field(default_factory=dict)

    @classmethod
    def fit(cls, attributes: Attributes) -> "AttributeEncoder":
        if isinstance(attributes, pd.DataFrame):
            numeric = attributes.select_dtypes("number").columns
            categories, words = _vocabularies(attributes.drop(columns=numeric))
        else:
            numeric, categories, words = pd.RangeIndex(attributes.shape[1]), {}, {}
        numbers = _numbers(attributes, numeric)
        is_count = _bag_columns(numbers)
        sample = numbers[:: numbers.shape[0] // _SCALING_ROWS + 1]
        measures = pd.DataFrame(sample[:, ~is_count].toarray())
        centre = measures.median().fillna(0).to_numpy()
        spread = (measures - centre).abs().replace(0, np.nan).median().fillna(1).to_numpy()
        rarity = inverse_frequencies(numbers)[is_count]
        has_blanks = np.isin(np.flatnonzero(~is_count), numbers.indices[np.isnan(numbers.data)])
        return cls(numeric, is_count, rarity, centre, spread, has_blanks, categories, words)

    def blocks(self, attributes: Attributes) -> list[sparse.csr_array]:
        """Encode the words, and apart from them the measurements and categories."""
        self._check_columns(attributes)
        numbers = _numbers(attributes, self.numeric)
        scaled = self._scale(numbers).astype(np.float32)
        blanks = np.isnan(scaled[:, self.has_blanks])
        columns = [_compressed(np.nan_to_num(scaled, copy=False)), sparse.csr_array(blanks)]
        columns += [_multi_hot(attributes[name], known) for name, known in self.categories.items()]
        bags = [tf_idf(numbers[:, self.is_count], self.rarity)]
        bags += [
            tf_idf(_multi_hot(words_of(attributes[name]), rarity.index), rarity.to_numpy())
            for name, rarity in self.words.items()
        ]
        return [side_by_side(bags), side_by_side(columns)]

    def measures(self, attributes: Attributes) -> np.ndarray:
        """The scaled measurements alone, with their blanks."""
        return self._scale(_numbers(attributes, self.numeric))

    def _scale(self, numbers: sparse.csr_array) -> np.ndarray:
        # arcsinh is linear near the median and logarithmic in the tails, so no outlier dominates.
        measures = (numbers[:, ~self.is_count] if self.is_count.any() else numbers).toarray()
        return np.arcsinh((measures - self.centre) / self.spread)

    def _check_columns(self, attributes: Attributes) -> None:
        if isinstance(attributes, pd.DataFrame):
            missing = [name for name in (*self.numeric, *self.categories) if name not in attributes]
            if missing:
                raise InputError(f"The attribute {preview(map(repr, missing))} is missing.")
            not_numeric = attributes[self.numeric].dropna(axis=1, how="all")
            if len(not_numeric := not_numeric.select_dtypes(exclude="number").columns):
                raise InputError(
                    f"The attribute {preview(map(repr, not_numeric))} must be numeric."
                )
        elif attributes.shape[1] != len(self.numeric):
            raise InputError(
                f"{len(self.numeric)} attributes are needed, not {attributes.shape[1]}."
            )


def side_by_side(blocks: list[sparse.csr_array]) -> sparse.csr_array:
    """Join matrices as float32, without copying the only one that has columns."""
    blocks = [block for block in blocks if block.shape[1]] or blocks[:1]
    joined = sparse.hstack(blocks, format="csr") if len(blocks) > 1 else blocks[0]
    return joined.astype(np.float32, copy=False)


def inverse_frequencies(counts: sparse.csr_array) -> np.ndarray:
    """The smoothed inverse document frequency of each column."""
    frequencies = np.bincount(counts.indices, minlength=counts.shape[1])
    return (np.log((1 + counts.shape[0]) / (1 + frequencies)) + 1).astype(np.float32)


def tf_idf(counts: sparse.csr_array, rarity: np.ndarray) -> sparse.csr_array:
    """Dampen counts, weight them by rarity and scale each row to unit length."""
    weighted = counts.astype(np.float32)
    weighted.data = np.log1p(np.nan_to_num(weighted.data).clip(min=0)) * rarity[weighted.indices]
    lengths = np.sqrt(weighted.power(2) @ np.ones(weighted.shape[1]))
    weighted.data /= np.where(lengths > 0, lengths, 1).repeat(np.diff(weighted.indptr))
    return weighted


def _compressed(dense: np.ndarray) -> sparse.csr_array:
    """Keep every cell, which is many times faster than looking for the few zeros."""
    rows, width = dense.shape
    kind = sparse.get_index_dtype(maxval=dense.size)
    places = np.tile(np.arange(width, dtype=kind), rows), width * np.arange(rows + 1, dtype=kind)
    return sparse.csr_array((dense.ravel(), *places), dense.shape)


def _numbers(attributes: Attributes, numeric: pd.Index) -> sparse.csr_array:
    if isinstance(attributes, pd.DataFrame):
        return sparse.csr_array(attributes[numeric].to_numpy(dtype=np.float64))
    return attributes


def _bag_columns(numbers: sparse.csr_array) -> np.ndarray:
    """Mark the mostly zero, never negative columns, if there are enough, and their stop words."""

    def count(cells: np.ndarray | None = None) -> np.ndarray:
        return np.bincount(numbers.indices, cells, minlength=numbers.shape[1])

    if numbers.shape[1] < _SMALLEST_BAG:
        return np.zeros(numbers.shape[1], dtype=bool)
    non_negative = count(~(numbers.data >= 0)) == 0
    words = non_negative & (count() < numbers.shape[0] / 2)
    if words.sum() < _SMALLEST_BAG:
        return np.zeros_like(words)
    # A common word is still absent somewhere, and has only values that other words have too.
    largest = numbers.data[words[numbers.indices]].max(initial=0)
    return non_negative & (count() < numbers.shape[0]) & (count(numbers.data > largest) == 0)


def _vocabularies(table: pd.DataFrame) -> tuple[dict[str, pd.Index], dict[str, pd.Series]]:
    """Each column's categories, and the words of prose and of lists with as many distinct items."""
    categories, words = {}, {}
    for name, column in table.items():
        known = _repeated_values(column)
        long_lists = column.dtype == object and len(known) >= _SMALLEST_BAG
        if not long_lists:
            categories[name] = known
        if long_lists or is_prose(column):
            vocabulary = _repeated_values(cells := words_of(column))
            words[name] = pd.Series(inverse_frequencies(_multi_hot(cells, vocabulary)), vocabulary)
    return categories, words


def _repeated_values(column: pd.Series) -> pd.Index:
    counts = column.explode().value_counts()
    return counts.index[counts > 1].astype(str).sort_values().rename(None)


def _multi_hot(column: pd.Series, known: pd.Index) -> sparse.csr_array:
    values = items_of(column)
    if pd.api.types.is_float_dtype(values):  # codes that read as text when the model was fitted
        spelled = known.to_series(pd.to_numeric(known, errors="coerce"))
        values = values.map(spelled[~spelled.index.duplicated(keep=False)])
    return multi_hot(values, known, len(column))
