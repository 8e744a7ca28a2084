"""Tidies a label column into a task's labels."""

import pandas as pd

from hetero_experts.data.readers.tables.cells import note_lookalikes
from hetero_experts.data.readers.tables.spec import Classify
from hetero_experts.errors import InputError, preview


def tidy_labels(items: pd.Series, goal: Classify, notes: list[str]) -> pd.Series:
    """Merge spellings and drop blanks and small classes. ``items`` has a row per node and class."""
    items = items.dropna()
    spellings = {other: kept for kept, others in goal.merge.items() for other in others}
    if len(items) and (unused := sorted(set(spellings).difference(items.unique()))):
        notes.append(f"{goal.label}: `merge` names {preview(unused)}, which no label is.")
    if (renamed := items.isin(spellings)).any():
        notes.append(
            f"{goal.label}: merged {renamed.sum():,} labels spelled "
            f"{preview(sorted(items[renamed].unique()))}."
        )
        items = items.mask(renamed, items.map(spellings))
    items = items[~pd.MultiIndex.from_arrays([items.index, items]).duplicated()]
    note_lookalikes(items, f"Classes of {goal.label!r}", notes)

    sizes = items.value_counts().sort_index()
    if len(small := sizes[sizes < goal.min_class_size]):
        if len(small) == len(sizes):
            raise InputError(f"No class of {goal.label!r} has {goal.min_class_size:,} nodes.")
        notes.append(
            f"{goal.label}: dropped {small.sum():,} labels of {len(small):,} classes with fewer "
            f"than {goal.min_class_size:,} nodes ({preview(small.index, 3)})."
        )
    return items[~items.isin(small.index)]
