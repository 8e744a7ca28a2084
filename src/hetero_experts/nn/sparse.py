"""Kernels on a sparse matrix in compressed rows. Every addition has a fixed place in the order."""

import torch
from torch import Tensor
from torch.nn import functional as F


def row_starts_of(rows: Tensor, num_rows: int) -> Tensor:
    """``[num_rows + 1]``, where each row's entries begin once they are sorted by row."""
    return F.pad(rows.bincount(minlength=num_rows).cumsum(0, dtype=rows.dtype), (1, 0))


def transposing_order(columns: Tensor) -> Tensor:
    """The position in the matrix of each entry of its transpose."""
    return columns.int().argsort(stable=True)


def spmm(row_starts: Tensor, columns: Tensor, weights: Tensor | None, x: Tensor) -> Tensor:
    """The matrix times ``x``. With no gradient to track, torch takes its fastest kernel."""
    return F.embedding_bag(
        columns,
        x.contiguous(),
        row_starts,
        mode="sum",
        per_sample_weights=weights,
        include_last_offset=True,
    )


def stacked_starts(row_starts: Tensor, copies: int, num_entries: int) -> Tensor:
    """The row starts of so many matrices with this pattern, one below the other."""
    shifts = torch.arange(copies, dtype=row_starts.dtype, device=row_starts.device) * num_entries
    return F.pad((row_starts[1:] + shifts[:, None]).flatten(), (1, 0))


def reduce_rows(row_starts: Tensor, per_entry: Tensor, how: str) -> Tensor:
    """Reduce ``[heads, entries]`` by ``sum`` or ``max`` within each row, to ``[heads, rows]``."""
    offsets = row_starts.expand(len(per_entry), -1).contiguous()
    return torch.segment_reduce(per_entry, how, offsets=offsets, axis=1, unsafe=True)
