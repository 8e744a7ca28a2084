"""The route for dense graphs: a block-diagonal matrix, with no work done edge by edge."""

from collections.abc import Sequence
from functools import partial

import torch
from torch import Tensor

from hetero_experts.nn.attention import factorised
from hetero_experts.nn.attention.base import Neighbourhoods
from hetero_experts.nn.attention.blocks import Block, Masked
from hetero_experts.nn.attention.reconstruction import reconstruction_cosines
from hetero_experts.nn.kernels import take
from hetero_experts.nn.masks import keep_mask


class BlockDiagonal(Neighbourhoods):
    """A graph whose ``[num_nodes]`` nodes, listed in ``order``, fall into consecutive blocks."""

    def __init__(self, order: Tensor, blocks: Sequence[Block]) -> None:
        self.num_nodes = len(order)
        self.order = order
        self.ranks = order.argsort()
        self.blocks = blocks
        self.sizes = [block.size for block in blocks]

    @property
    def degrees(self) -> Tensor:
        """``[num_nodes]``, the number of senders of each node of ``order``."""
        return torch.cat([block.degrees for block in self.blocks])

    @property
    def num_edges(self) -> int:
        return int(self.degrees.sum())

    def attend(self, sender_scores: Tensor, receiver_scores: Tensor, values: Tensor) -> Tensor:
        inputs = (
            x.index_select(0, self.order).movedim(0, -1).contiguous().split(self.sizes, dim=-1)
            for x in (sender_scores, receiver_scores, values)
        )
        outputs = map(factorised.attend, self.blocks, *inputs)
        return torch.cat([out.movedim(-1, 0) for out in outputs]).index_select(0, self.ranks)

    def aggregate(self, x: Tensor) -> Tensor:
        parts = zip(self.blocks, x.detach()[self.order].split(self.sizes), strict=True)
        return torch.cat([block.aggregate(part) for block, part in parts])[self.ranks]

    def rows(self, nodes: Tensor, dtype: torch.dtype) -> Tensor:
        rows = self.blocks[0].mask.new_zeros((len(nodes), self.num_nodes))
        ranks, end = self.ranks[nodes], 0
        for block in self.blocks:
            begin, end = end, end + block.size
            inside = (ranks >= begin) & (ranks < end)
            rows[inside, begin:end] = block.mask[ranks[inside] - begin]
        return take(rows, self.ranks).to(dtype)

    def drop_edges(self, rate: float, generator: torch.Generator) -> "BlockDiagonal":
        blocks = []
        for block in self.blocks:
            kept = keep_mask(block.size**2, rate, generator).to(self.order.device)
            mask = kept.view(torch.uint8).view(block.size, -1).bitwise_and_(block.mask)
            blocks.append(Masked(mask.fill_diagonal_(1)))
        return BlockDiagonal(self.order, blocks)

    def reconstruction_cosines(self, z: Tensor) -> Tensor:
        strip = partial(_strip, self.blocks)
        mirror = partial(_strip, [block.transposed for block in self.blocks])
        z = z.index_select(0, self.order)
        return reconstruction_cosines(z, self.degrees, strip, mirror).index_select(0, self.ranks)


def _strip(blocks: Sequence[Block], start: int, stop: int, dtype: torch.dtype) -> Tensor:
    """Return ``matrix[start:stop, start:]`` of a block-diagonal matrix."""
    width = sum(block.size for block in blocks) - start
    strip = blocks[0].mask.new_zeros((stop - start, width), dtype=dtype)
    end = 0
    for block in blocks:
        begin, end = end, end + block.size
        if begin < stop and end > start:
            skipped, corner = max(start - begin, 0), max(begin - start, 0)
            part = block.mask[skipped : stop - begin, skipped:]
            strip[corner : end - start, corner : end - start] = part
    return strip
