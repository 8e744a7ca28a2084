"""Samples neighbours and walks with DGL, repeatably."""

import os
import threading
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, TypeVar

import numpy as np
import torch
from scipy import sparse

from hetero_experts.data.graphs.dgl_import import require_dgl
from hetero_experts.data.metapaths.paths import Step

EdgeType = tuple[str, str, str]
"""DGL's names for a relation's sender type, for the relation, and for its receiver type."""

T = TypeVar("T")

_SEEDS = 2**31
_DRAWERS: dict[int, ThreadPoolExecutor] = {}
_DRAWERS_LOCK = threading.Lock()


@contextmanager
def dgl_seeded(seed: int) -> Iterator[None]:
    """Seed DGL and run one block on one thread: with more, its samples differ between processes.

    torch shares DGL's threads, so keep heavy arithmetic outside the block. The draws also depend
    on which thread calls, unlike those of ``dgl_draw``.
    """
    dgl = require_dgl("Sampling")
    _drawer(dgl)
    torch.get_num_threads()  # a thread's first call into torch resets its count
    threads = dgl.utils.get_num_threads()
    dgl.utils.set_num_threads(1)
    try:
        dgl.seed(int(seed) % _SEEDS)
        yield
    finally:
        dgl.utils.set_num_threads(threads)


def dgl_draw(seed: int, draw: Callable[[], T]) -> T:
    """Return ``draw()`` under ``dgl_seeded``, with one result for a seed whichever thread calls."""

    def run() -> T:
        with dgl_seeded(seed):
            return draw()

    return _drawer(require_dgl("Sampling")).submit(run).result()


def _drawer(dgl: Any) -> ThreadPoolExecutor:
    """This process's thread for drawing, which is made the first to touch DGL's generator.

    DGL numbers threads in that order, and mixes a thread's number into its seed.
    """
    with _DRAWERS_LOCK:
        if (process := os.getpid()) not in _DRAWERS:
            _DRAWERS[process] = ThreadPoolExecutor(1, "dgl")
            _DRAWERS[process].submit(dgl.utils.set_num_threads, 1)
            _DRAWERS[process].submit(dgl.seed, 0).result()
        return _DRAWERS[process]


def dgl_graph(
    matrices: Mapping[Step, sparse.csr_array], counts: Mapping[str, int]
) -> tuple[Any, dict[Step, EdgeType]]:
    """Build a graph whose edges point from each step's end to its start.

    Args:
        matrices: For at least one step, a ``[num_starts, num_ends]`` matrix. An edge's id is the
            position of its entry in the matrix's ``data``.
        counts: The number of nodes of each type.

    Returns:
        The ``DGLGraph``, with int64 ids, and each step's edge type in it. DGL's names are numbers,
        so that no name of the user's can clash: a type's name is in the edge types that touch it.
    """
    dgl = require_dgl("Sampling")
    names = {node_type: f"type{number}" for number, node_type in enumerate(sorted(counts))}
    edge_types = {
        step: (names[step.end], f"step{number}", names[step.start])
        for number, step in enumerate(sorted(matrices))
    }
    edges = {}
    for step, matrix in matrices.items():
        receivers = np.repeat(np.arange(matrix.shape[0], dtype=np.int64), np.diff(matrix.indptr))
        senders = matrix.indices.astype(np.int64)
        edges[edge_types[step]] = torch.from_numpy(senders), torch.from_numpy(receivers)
    sizes = {names[node_type]: int(count) for node_type, count in counts.items()}
    return dgl.heterograph(edges, sizes), edge_types
