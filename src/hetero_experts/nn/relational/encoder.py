"""The stack of layers that the relational encoders share, and what it asks of a layer."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from hetero_experts.nn.dropout import Dropout
from hetero_experts.nn.initialisation import glorot
from hetero_experts.nn.kernels import linear
from hetero_experts.nn.relational.edges import Edges, Hop

# A receiver holds vectors where an edge holds numbers, so it fills a chunk as this many edges do.
_EDGES_PER_RECEIVER = 32
_ROW_STEP = 256
# With a smaller weight, padding costs more than the faster product saves.
_LARGE_WEIGHT = 128 * 128


class States(NamedTuple):
    """The ``[nodes, dim]`` states ``values @ projection.T``, left as their factors.

    Frozen features then need no gradient, and a layer's weights absorb the projection.
    """

    values: Tensor
    projection: Tensor | None = None

    def fold(self, weight: Tensor) -> Tensor:
        """Turn a ``[..., dim]`` weight for the states into one for the values."""
        return weight if self.projection is None else weight @ self.projection

    def mapped(self, weight: Tensor) -> Tensor:
        """Map the states by an ``[out_dim, dim]`` weight."""
        return mapped(self.values, self.fold(weight))


def mapped(x: Tensor, weight: Tensor) -> Tensor:
    """Map ``[rows, in_dim]`` by an ``[out_dim, in_dim]`` weight.

    ``linear`` compiles a kernel for each shape, so rows are padded until samples share shapes.
    """
    if weight.numel() < _LARGE_WEIGHT or len(x) < _ROW_STEP:
        return F.linear(x, weight)
    if not (spare := -len(x) % _ROW_STEP):
        return linear(x, weight)
    return linear(torch.cat([x, x.new_zeros(spare, x.shape[1])]), weight)[: len(x)]


class Update(nn.Module, ABC):
    """One layer's work for one type of receiver. Lists follow the relations that arrive at it.

    Args:
        relations: How many relations arrive.
        dim: The width of the states.
        last: Whether this is the final layer.
    """

    def __init__(self, relations: int, dim: int, last: bool) -> None:
        super().__init__()
        self.own_weight = glorot(dim, dim)
        self.bias = nn.Parameter(torch.zeros(dim))

    def own_term(self, own: States) -> Tensor:
        """``W_type h_v + b_type``, ``[receivers, dim]``."""
        return own.mapped(self.own_weight) + self.bias

    def score(self, senders: Sequence[States]) -> list[Tensor]:
        """The ``[heads, senders]`` attention scores, if any, which all chunks share."""
        return []

    @abstractmethod
    def forward(
        self, own: States, senders: Sequence[States], scores: list[Tensor], edges: Sequence[Edges]
    ) -> Tensor:
        """Return the receivers' new ``[receivers, dim]`` states."""


class RelationalEncoder(nn.Module):
    """Projects each type to one width, then applies layers with ReLU and dropout between them.

    Node types and relations are numbers. Whatever cannot reach the target has no parameters.

    Args:
        widths: The width of each type's frozen features.
        relations: For each relation, the type that receives and the type that sends.
        target: The type whose nodes are encoded.
        dim: The width of every layer's output.
        layers: The number of layers, and so of hops.
        dropout: The rate between layers.
    """

    update_class: type[Update]

    def __init__(
        self,
        widths: Sequence[int],
        relations: Sequence[tuple[int, int]],
        target: int,
        dim: int,
        *,
        layers: int,
        dropout: float,
    ) -> None:
        super().__init__()
        self.relations, self.target, self.dim = list(relations), target, dim
        self.dropout = Dropout(dropout)
        types, stack = [target], []
        for hop in range(layers):
            updates = {
                str(each): self.update_class(len(self.arriving(each)), dim, last=hop == 0)
                for each in types
            }
            stack.append(nn.ModuleDict(updates))
            types = sorted({*types, *(end for start, end in relations if start in types)})
        self.layers = nn.ModuleList(reversed(stack))
        self.inputs = nn.ModuleDict({str(each): self.input_layer(widths[each]) for each in types})

    def input_layer(self, width: int) -> nn.Module:
        """Build the module that maps one type's ``[nodes, width]`` features to ``States``."""
        return _Projection(width, self.dim)

    def arriving(self, node_type: int) -> list[int]:
        """The numbers of the relations along which a type receives."""
        return [number for number, pair in enumerate(self.relations) if pair[0] == node_type]

    def forward(
        self, features: Mapping[int, Tensor], hops: Sequence[Hop], chunk: int | None = None
    ) -> Tensor:
        """Encode the receivers of the first hop.

        Args:
            features: For each type, the ``[nodes, width]`` features of the last hop's input nodes.
            hops: One per layer, outwards from the targets. A hop's input nodes are the next
                one's receivers.
            chunk: For evaluation, about how many edges to work on at once.

        Returns:
            ``[targets, layers, dim]``, each layer's output before ReLU and dropout.
        """
        states = {each: self.inputs[str(each)](x) for each, x in features.items()}
        outputs = []
        for layer, hop in zip(self.layers.children(), reversed(hops), strict=True):
            updated = {
                each: self._update(layer.get_submodule(str(each)), each, states, hop, chunk)
                for each in hop.receivers
            }
            outputs.append(updated[self.target][: hops[0].receivers[self.target]])
            if len(outputs) < len(hops):
                states = {each: States(self.dropout(h.relu())) for each, h in updated.items()}
        return torch.stack(outputs, dim=1)

    def _update(
        self,
        update: nn.Module,
        node_type: int,
        states: dict[int, States],
        hop: Hop,
        chunk: int | None,
    ) -> Tensor:
        assert isinstance(update, Update)
        arriving = self.arriving(node_type)
        senders = [states[self.relations[number][1]] for number in arriving]
        edges = [hop.edges[number] for number in arriving]
        scores = update.score(senders)
        values, projection = states[node_type]
        parts = [
            update(States(values[rows], projection), senders, scores, [e.part(rows) for e in edges])
            for rows in _chunks(hop.receivers[node_type], edges, chunk)
        ]
        return torch.cat(parts) if len(parts) > 1 else parts[0]


class _Projection(nn.Module):
    def __init__(self, width: int, dim: int) -> None:
        super().__init__()
        self.weight = glorot(dim, width)

    def forward(self, features: Tensor) -> States:
        return States(features, self.weight)


def _chunks(receivers: int, edges: Sequence[Edges], size: int | None) -> list[slice]:
    """Cut the receivers into one or more runs, none over ``size`` by more than one node's work."""
    if size is None or not receivers:
        return [slice(0, receivers)]
    work = torch.arange(receivers) * _EDGES_PER_RECEIVER
    for each in edges:
        work += each.row_starts[:-1].cpu()
    lengths = (work // size).unique_consecutive(return_counts=True)[1]
    return [slice(*bounds) for bounds in pairwise([0, *lengths.cumsum(0).tolist()])]
