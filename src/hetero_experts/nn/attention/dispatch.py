"""Choose a graph's route from its structure alone."""

import torch
from torch import Tensor

from hetero_experts.nn.attention.base import Neighbourhoods
from hetero_experts.nn.attention.blocks import Block, Clique, Masked
from hetero_experts.nn.attention.dense import BlockDiagonal
from hetero_experts.nn.attention.sparse import EdgeList

# The measured time of one edge on the sparse route, and the overhead of one more block on the
# dense route, both in units of the time that one entry of a mask takes. The first also
# bounds memory: the masks of a dense route never have more entries than this for each edge.
EDGE_COST = 16
BLOCK_COST = 300_000
# To spare that overhead, small components share blocks of up to this many nodes.
SHARED_BLOCK_SIZE = 384


def neighbourhoods(row_starts: Tensor, senders: Tensor) -> Neighbourhoods:
    """Prepare a graph for attention, on the device of its tensors.

    Args:
        row_starts: ``[num_nodes + 1]``, the offsets of a square binary matrix in CSR form whose
            rows are receivers.
        senders: ``[num_edges]``, its columns, ascending within each row and without repeats.
            Every node must be among its own senders.
    """
    edges = _edge_list(row_starts.long(), senders.long())
    sparse_cost = EDGE_COST * edges.num_edges
    if sparse_cost < edges.num_nodes * min(edges.num_nodes, SHARED_BLOCK_SIZE):
        return edges  # no arrangement of blocks is cheaper, so the components are not needed
    order, sizes = _block_order(_components(edges))
    dense_cost = sum(size**2 for size in sizes) + BLOCK_COST * (len(sizes) - 1)
    return edges if sparse_cost < dense_cost else block_diagonal(edges, order, sizes)


def _edge_list(row_starts: Tensor, senders: Tensor) -> EdgeList:
    """Check a CSR matrix, because the kernels that read it do not."""
    degrees = row_starts.diff()
    num_nodes = len(degrees)
    if not num_nodes or row_starts[0] != 0 or row_starts[-1] != len(senders) or degrees.min() < 0:
        raise ValueError("Row starts must rise from 0 to the number of edges, over 1 row or more.")
    receivers = torch.repeat_interleave(degrees)
    if ((senders < 0) | (senders >= num_nodes)).any():
        raise ValueError(f"Senders must be from 0 to {num_nodes - 1}.")
    if ((senders[1:] <= senders[:-1]) & (receivers[1:] == receivers[:-1])).any():
        raise ValueError("Each row's senders must be in ascending order, without repeats.")
    if (senders == receivers).count_nonzero() != num_nodes:
        raise ValueError("Every node must have a self-loop.")
    return EdgeList(receivers, senders, num_nodes)


def _components(edges: EdgeList) -> Tensor:
    """Label each node with the lowest node of its weakly connected component: ``[num_nodes]``."""
    labels = torch.arange(edges.num_nodes, device=edges.senders.device)
    one, other = edges.receivers, edges.senders
    while len(one):
        # Hang each root under the lowest root next to it, and keep the edges between trees.
        labels.scatter_reduce_(0, torch.maximum(one, other), torch.minimum(one, other), "amin")
        while not torch.equal(labels, parents := labels[labels]):
            labels = parents
        one, other = labels.index_select(0, one), labels.index_select(0, other)
        (between,) = (one != other).nonzero(as_tuple=True)
        one, other = one[between], other[between]
    return labels


def _block_order(labels: Tensor) -> tuple[Tensor, list[int]]:
    """List the nodes by component, largest first, and cut the list into blocks of these sizes."""
    counts = labels.bincount()
    order = (labels - counts[labels] * len(labels)).argsort(stable=True)
    sizes: list[int] = []
    for count in sorted(counts[counts > 0].tolist(), reverse=True):
        if sizes and sizes[-1] + count <= SHARED_BLOCK_SIZE:
            sizes[-1] += count
        else:
            sizes.append(count)
    return order, sizes


def block_diagonal(edges: EdgeList, order: Tensor, sizes: list[int]) -> BlockDiagonal:
    """Store a graph as blocks, given that no edge leaves any run of ``order`` of these sizes."""
    members = order.split(sizes)
    local = torch.empty_like(order)
    row_offsets = torch.empty_like(order)
    area = 0
    for nodes in members:
        local[nodes] = torch.arange(len(nodes), device=order.device)
        row_offsets[nodes] = area + local[nodes] * len(nodes)
        area += len(nodes) ** 2
    entries = row_offsets.index_select(0, edges.receivers).add_(
        local.index_select(0, edges.senders)
    )
    masks = order.new_zeros(area, dtype=torch.uint8).index_fill_(0, entries, 1)
    blocks: list[Block] = [
        Clique(size, order.device) if mask.all() else Masked(mask.view(size, size).clone())
        for size, mask in zip(sizes, masks.split([size**2 for size in sizes]), strict=True)
    ]
    return BlockDiagonal(order, blocks)
