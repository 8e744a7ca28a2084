"""Short digests that are equal exactly when contents are."""

import hashlib
import json
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from hetero_experts.storage.codec import Encoder

_LENGTH = 16
# All that a result depends on. Editing a report or a table does not outdate a study.
_COMPUTING_CODE = [
    "data/**/*.py",
    "learning/**/*.py",
    "nn/**/*.py",
    "pipelines/[!s]*/nodes.py",
    "workflow/studies/last_step.py",
    "workflow/evaluation/long_tail.py",
    "workflow/evaluation/*scoring.py",
    "workflow/problems.py",
]


class _ContentEncoder(Encoder):
    def key_of(self, array: np.ndarray) -> str:
        return str(len(self.arrays))  # a copy counts the same

    def encode_table(self, table: pd.DataFrame) -> Any:
        # Parquet bytes name the library that wrote them, so hash the cells instead.
        lists = table.select_dtypes(object, exclude=str).columns
        cells = table.astype(dict.fromkeys(lists, str))
        rows = pd.util.hash_pandas_object(cells, categorize=False).to_numpy()
        return self.encode([rows, table.columns.tolist()])


def fingerprint(value: Any) -> str:
    """Digest any storable value. Saving and loading it does not change the result."""
    encoder = _ContentEncoder()
    digest = hashlib.sha256(json.dumps(encoder.encode(value)).encode())
    for array in encoder.arrays.values():
        digest.update(f"{array.dtype}{array.shape}".encode())
        digest.update(array.reshape(-1).data)
    return digest.hexdigest()[:_LENGTH]


def fingerprint_files(paths: Iterable[Path]) -> str:
    """Digest the bytes of some files, wherever they lie."""
    digests = []
    for path in paths:
        with path.open("rb") as file:
            digests.append(hashlib.file_digest(file, "sha256").hexdigest())
    return fingerprint(digests)


@cache
def code_fingerprint() -> str:
    """Digest the code that computes results."""
    package = Path(__file__).parents[1]
    return fingerprint_files(
        sorted(file for part in _COMPUTING_CODE for file in package.glob(part))
    )
