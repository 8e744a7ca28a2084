"""Random numbers that depend on the nodes' ids, and so not on the order of their rows."""

import numpy as np
import pandas as pd


def hash_ids(ids: pd.Index, seed: int) -> np.ndarray:
    """Give each id a random number that depends on nothing but the id and the seed."""
    text = ids.astype(str).to_numpy(dtype=object)
    return pd.util.hash_array(text, hash_key=f"{seed:016x}", categorize=False)


def hash_order(ids: pd.Index) -> np.ndarray:
    """The rows in a random order that depends only on their ids."""
    return np.argsort(hash_ids(ids, seed=0))
