"""Parses dense vectors written as text into a sparse matrix, without parsing their zeros."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from hetero_experts.errors import InputError


def parse_vectors(rows: list[bytes]) -> sparse.csr_array:
    """Turn rows like ``b"0,0.5,0"`` into a ``[num_rows, width]`` float32 matrix."""
    if not any(rows):
        return sparse.csr_array((len(rows), 0), dtype=np.float32)
    text = np.frombuffer(b",".join([*rows, b""]), dtype=np.uint8)
    is_comma = text == ord(",")
    offsets = np.concatenate([[0], np.flatnonzero(is_comma) + 1])
    row_ends = np.searchsorted(offsets, np.cumsum([len(row) + 1 for row in rows]))
    width = row_ends[0]
    if not all(rows) or (np.diff(row_ends) != width).any():
        raise InputError("nodes of one type differ in their number of attributes.")

    # A value can differ from zero only if it has a character besides "0" and ".".
    telling = ~is_comma & (text != ord("0")) & (text != ord("."))
    starts = np.flatnonzero(telling & ~np.roll(telling, 1))
    chosen = np.searchsorted(offsets, starts, side="right") - 1
    chosen = chosen[np.diff(chosen, prepend=-1) > 0]
    buffers = pa.py_buffer(offsets), pa.py_buffer(text)
    fields = pa.LargeStringArray.from_buffers(len(offsets) - 1, *buffers).take(chosen)
    values = pc.ascii_trim(fields, ", ").cast(pa.float32()).to_numpy()
    if not np.isfinite(values).all():
        raise InputError("an attribute is not a finite number.")
    places = [place.astype(np.int32) for place in np.divmod(chosen, width)]
    matrix = sparse.csr_array((values, places), shape=(len(rows), width))
    matrix.eliminate_zeros()
    return matrix
