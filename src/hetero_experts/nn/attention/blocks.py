"""Groups of nodes that no edge leaves, and how each sums its senders on both sides of a cut.

With senders in ascending order of score, those whose edge to a receiver lies on the positive side
of LeakyReLU are all that follow some position: the receiver's *cut*.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from functools import cached_property

import torch
from torch import Tensor
from torch.nn import functional as F

from hetero_experts.nn.kernels import product, take

TILE_ROWS = 256
# oneDNN compiles a kernel for each shape, so tiles are cut at multiples of this many columns.
TILE_STEP = 64


class Block(ABC):
    """The edges among ``size`` nodes."""

    size: int

    @property
    @abstractmethod
    def mask(self) -> Tensor:
        """``[size, size]`` of uint8, one where the row receives from the column."""

    @property
    @abstractmethod
    def degrees(self) -> Tensor:
        """``[size]``, the number of senders of each node."""

    @property
    @abstractmethod
    def transposed(self) -> "Block":
        """The block with every edge reversed."""

    @abstractmethod
    def aggregate(self, x: Tensor) -> Tensor:
        """Return ``mask @ x`` for ``x`` of shape ``[size, dim]``."""

    @abstractmethod
    def split_sums(
        self, senders: Tensor, cuts: Tensor, below: Tensor, above: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Sum ``below`` over each node's senders before its cut, and ``above`` over the others.

        Args:
            senders: ``[size]``, the nodes in ascending order of sender score.
            cuts: ``[size]``, each receiver's position in ``senders``.
            below: ``[dim, size]``, in the order of ``senders``.
            above: Likewise.

        Returns:
            Two tensors of shape ``[dim, size]``.
        """


class Clique(Block):
    """Nodes that all receive from each other. Their sums are prefix and suffix sums."""

    def __init__(self, size: int, device: torch.device) -> None:
        self.size = size
        self.device = device

    @property
    def mask(self) -> Tensor:
        return torch.ones((), dtype=torch.uint8, device=self.device).expand(self.size, self.size)

    @property
    def degrees(self) -> Tensor:
        return torch.full((self.size,), self.size, device=self.device)

    @property
    def transposed(self) -> "Clique":
        return self

    def aggregate(self, x: Tensor) -> Tensor:
        return x.sum(0).expand_as(x)

    def split_sums(
        self, senders: Tensor, cuts: Tensor, below: Tensor, above: Tensor
    ) -> tuple[Tensor, Tensor]:
        prefixes, suffixes = (F.pad(x, (1, 0)).cumsum_(1) for x in (below, above.flip(1)))
        return take(prefixes, cuts), take(suffixes, self.size - cuts)


class Masked(Block):
    """Any edges, at one byte for each pair of nodes. Their sums are products with the mask."""

    def __init__(self, mask: Tensor) -> None:
        self.size = len(mask)
        self._mask = mask

    @property
    def mask(self) -> Tensor:
        return self._mask

    @cached_property
    def degrees(self) -> Tensor:
        return torch.cat([rows.sum(1) for rows in self.mask.split(TILE_ROWS)])

    @cached_property
    def transposed(self) -> "Masked":
        return Masked(self.mask.T.contiguous())

    def aggregate(self, x: Tensor) -> Tensor:
        return torch.cat([product(rows.to(x.dtype), x) for rows in self.mask.split(TILE_ROWS)])

    def split_sums(
        self, senders: Tensor, cuts: Tensor, below: Tensor, above: Tensor
    ) -> tuple[Tensor, Tensor]:
        # With receivers in order of their cuts, the cuts form a staircase. A tile of rows meets
        # it in a narrow band, and only that band takes part in both products.
        cuts, receivers = cuts.sort(stable=True)
        steps = cuts.tolist()
        columns = torch.arange(self.size, device=cuts.device)
        lower, upper = [], []
        buffers = below.new_empty(2, TILE_ROWS * self.size)  # reused, so that they stay in cache
        for index, tile in enumerate(self._tiles(receivers, senders)):
            start = index * TILE_ROWS
            rows = slice(start, start + TILE_ROWS)
            first = steps[start] // TILE_STEP * TILE_STEP
            last = -(-steps[rows][-1] // TILE_STEP) * TILE_STEP
            left, right = map(_copy_into, buffers, (tile[:, :last], tile[:, first:]))
            band = left[:, first:].mul_(columns[first:last] < cuts[rows, None])
            right[:, : last - first] -= band
            lower.append(product(below[:, :last], left.T))
            upper.append(product(above[:, first:], right.T))
        ranks = receivers.argsort()
        return take(torch.cat(lower, 1), ranks), take(torch.cat(upper, 1), ranks)

    def _tiles(self, receivers: Tensor, senders: Tensor) -> Iterator[Tensor]:
        """Yield ``mask[receivers][:, senders]`` in tiles of rows.

        Reordering columns moves one byte at a time, so eight tiles share the bits of each byte.
        """
        for group in receivers.split(8 * TILE_ROWS):
            tiles = group.split(TILE_ROWS)
            packed = self.mask.index_select(0, tiles[0])
            for bit, rows in enumerate(tiles[1:], start=1):
                packed[: len(rows)].add_(self.mask.index_select(0, rows), alpha=1 << bit)
            packed = take(packed, senders)
            for bit, rows in enumerate(tiles):
                yield (packed[: len(rows)] & (1 << bit)).clamp_(max=1)


def _copy_into(buffer: Tensor, x: Tensor) -> Tensor:
    """Return a contiguous copy of ``x`` in the type and memory of a flat ``buffer``."""
    return buffer[: x.numel()].view_as(x).copy_(x)
