"""The loop that trains every table of vectors. A step costs the same however long the table is."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from hetero_experts.progress import progress

# A small graph gets smaller batches, or it would have too few steps to learn from.
_FEWEST_BATCHES = 8
_EPSILON = 1e-12


class Table:
    """Vectors trained by Adagrad, with one sum of squares for each row."""

    def __init__(self, rows: int, dim: int, spread: float, rng: np.random.Generator) -> None:
        self.vectors = rng.standard_normal((rows, dim), dtype=np.float32)
        self.vectors *= spread
        self._squares = np.full(rows, _EPSILON, dtype=np.float32)

    def take(self, rows: np.ndarray) -> Tensor:
        """Copy out the rows that the next ``step`` moves, as ``[*rows.shape, dim]``."""
        self._rows = rows.ravel()
        self._taken = torch.from_numpy(self.vectors.take(rows, axis=0)).requires_grad_()
        return self._taken

    def step(self, rate: float) -> None:
        """Move each row that was taken against the sum of its copies' gradients."""
        assert self._taken.grad is not None
        order = self._rows.argsort()
        starts = np.flatnonzero(np.diff(self._rows[order], prepend=-1))
        rows = self._rows[order[starts]]
        gradients = F.embedding_bag(
            torch.from_numpy(order),
            self._taken.grad.flatten(0, -2),
            torch.from_numpy(starts),
            mode="sum",
        )
        self._squares[rows] += gradients.norm(dim=1).square().numpy() / gradients.shape[1]
        rates = torch.from_numpy(rate / np.sqrt(self._squares[rows]))
        moved = torch.from_numpy(self.vectors.take(rows, axis=0))
        self.vectors[rows] = moved.addcmul_(gradients, rates[:, None], value=-1).numpy()


def batches(count: int, most: int, rng: np.random.Generator, group: int = 2) -> np.ndarray:
    """Shuffle positions into ``[batches, size]``. The last batch is filled up from the first.

    Args:
        count: The number of examples.
        most: The largest size, before it is rounded up to a multiple of ``group``.
        rng: Shuffles.
        group: The smallest size.
    """
    size = group * math.ceil(min(most, count / _FEWEST_BATCHES) / group)
    return np.resize(rng.permutation(count), (math.ceil(count / size), size))


def descend(
    tables: Sequence[Table],
    losses: Callable[[], Iterable[Tensor]],
    *,
    epochs: int,
    rate: float,
    title: str,
) -> None:
    """Train tables in place.

    Args:
        tables: Each is taken from once for every loss.
        losses: Yields one epoch's losses, a batch at a time.
        epochs: How often it is called.
        rate: Adagrad's learning rate in the first epoch, from which it falls linearly.
        title: Shown beside the progress bar.
    """
    with one_thread(), torch.enable_grad(), progress(title, epochs) as advance:
        for epoch in range(epochs):
            history = []
            for loss in losses():
                loss.backward()
                for table in tables:
                    table.step(rate * (1 - epoch / epochs))
                history.append(loss.item())
            advance(f"batch loss {np.mean(history):,.1f}")


@contextmanager
def one_thread() -> Iterator[None]:
    """Run torch on one thread, so that its rounding does not depend on the number of cores."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)
