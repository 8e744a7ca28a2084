"""Turns a node type's attributes into numbers on one scale."""

from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.preprocessing import normalize

from hetero_experts.errors import InputError, preview
from hetero_experts.storage import storable

Attributes: TypeAlias = pd.DataFrame | sparse.csr_array

# This many mostly zero, never negative columns are a bag of words rather than measurements.
_SMALLEST_BAG = 256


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
    """

    numeric: pd.Index
    is_count: np.ndarray
    rarity: np.ndarray
    centre: np.ndarray
    spread: np.ndarray
    has_blanks: np.ndarray
    categories: dict[str, pd.Index]

    @classmethod
    def fit(cls, attributes: Attributes) -> "AttributeEncoder":
        if isinstance(attributes, pd.DataFrame):
            numeric = attributes.select_dtypes("number").columns
            others = attributes.columns.drop(numeric)
            categories = {name: _repeated_values(attributes[name]) for name in others}
        else:
            numeric, categories = pd.RangeIndex(attributes.shape[1]), {}
        numbers = _numbers(attributes, numeric)
        is_count = _bag_columns(numbers)
        measures = pd.DataFrame(numbers[:, ~is_count].toarray())
        centre = measures.median().fillna(0)
        spread = (measures - centre).abs().replace(0, np.nan).median().fillna(1)
        rarity = inverse_frequencies(numbers[:, is_count])
        has_blanks = measures.isna().any().to_numpy()
        return cls(
            numeric, is_count, rarity, centre.to_numpy(), spread.to_numpy(), has_blanks, categories
        )

    def blocks(self, attributes: Attributes) -> list[sparse.csr_array]:
        """Encode the bag of words, and apart from it the measurements and categories."""
        self._check_columns(attributes)
        numbers = _numbers(attributes, self.numeric)
        measures = numbers[:, ~self.is_count].toarray()
        # arcsinh is linear near the median and logarithmic in the tails, so no outlier dominates.
        scaled = np.nan_to_num(np.arcsinh((measures - self.centre) / self.spread))
        columns = [
            sparse.csr_array(scaled),
            sparse.csr_array(np.isnan(measures)[:, self.has_blanks]),
        ]
        columns += [_multi_hot(attributes[name], known) for name, known in self.categories.items()]
        bag = tf_idf(numbers[:, self.is_count], self.rarity)
        return [bag, sparse.hstack(columns, format="csr", dtype=np.float32)]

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


def inverse_frequencies(counts: sparse.csr_array) -> np.ndarray:
    """The smoothed inverse document frequency of each column."""
    frequencies = np.bincount(counts.indices, minlength=counts.shape[1])
    return (np.log((1 + counts.shape[0]) / (1 + frequencies)) + 1).astype(np.float32)


def tf_idf(counts: sparse.csr_array, rarity: np.ndarray) -> sparse.csr_array:
    """Dampen counts, weight them by rarity and scale each row to unit length."""
    weighted = counts.astype(np.float32)
    weighted.data = np.log1p(np.nan_to_num(weighted.data).clip(min=0)) * rarity[weighted.indices]
    return sparse.csr_array(normalize(weighted)) if weighted.nnz else weighted


def _numbers(attributes: Attributes, numeric: pd.Index) -> sparse.csr_array:
    if isinstance(attributes, pd.DataFrame):
        return sparse.csr_array(attributes[numeric].to_numpy(dtype=np.float64))
    return attributes


def _bag_columns(numbers: sparse.csr_array) -> np.ndarray:
    """Mark the mostly zero, never negative columns, if there are enough, and their stop words."""

    def count(cells: np.ndarray | None = None) -> np.ndarray:
        return np.bincount(numbers.indices, cells, minlength=numbers.shape[1])

    non_negative = count(~(numbers.data >= 0)) == 0
    words = non_negative & (count() < numbers.shape[0] / 2)
    if words.sum() < _SMALLEST_BAG:
        return np.zeros_like(words)
    # A common word is still absent somewhere, and has only values that other words have too.
    largest = numbers.data[words[numbers.indices]].max(initial=0)
    return non_negative & (count() < numbers.shape[0]) & (count(numbers.data > largest) == 0)


def _repeated_values(column: pd.Series) -> pd.Index:
    counts = column.explode().value_counts()
    return counts.index[counts > 1].astype(str).sort_values().rename(None)


def _multi_hot(column: pd.Series, known: pd.Index) -> sparse.csr_array:
    values = column.explode().dropna()
    if pd.api.types.is_float_dtype(values):  # codes that read as text when the model was fitted
        values = values.map("{:.15g}".format)
    positions = known.get_indexer(values)
    rows, positions = values.index[positions >= 0], positions[positions >= 0]
    shape = len(column), len(known)
    return sparse.csr_array((np.ones(len(rows), np.float32), (rows, positions)), shape=shape)
