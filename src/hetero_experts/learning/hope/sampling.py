"""Feeds a relational encoder its nodes' neighbourhoods: sampled to train, whole to predict."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import torch
from scipy import sparse
from torch import Tensor

from hetero_experts.data.graphs.dgl_import import require_dgl
from hetero_experts.data.metapaths.dgl_sampling import dgl_draw, dgl_graph
from hetero_experts.data.metapaths.paths import Step
from hetero_experts.nn.relational import Edges, Hop, RelationalEncoder

_FEATURE = "Training R-GCN, R-GAT or R-GSN"

_Nodes = dict[int, np.ndarray]
"""For each type's number, distinct rows."""


class NeighbourSampler:
    """A graph and its frozen features, with types and relations numbered in sorted order.

    Args:
        operators: For each step, the ``[receivers, senders]`` matrix of weighted means.
        features: For each type, and at least those of the steps, a ``[nodes, width]`` array.
        chunk: About how many edges ``full`` works on at once.

    Attributes:
        types: The names of the types, by number.
        widths: The width of each type's features, as an encoder takes them.
        relations: Each relation's receiver type and sender type, as an encoder takes them.
    """

    def __init__(
        self,
        operators: Mapping[Step, sparse.csr_array],
        features: Mapping[str, np.ndarray],
        *,
        chunk: int = 2**19,
    ) -> None:
        self.types = sorted(features)
        self.widths = [features[name].shape[1] for name in self.types]
        self.relations = [
            (self.types.index(step.start), self.types.index(step.end)) for step in sorted(operators)
        ]
        self._features = [features[name] for name in self.types]
        self._samplers = [_Sampler(step, operators[step]) for step in sorted(operators)]
        self._chunk = chunk

    def sampled(
        self, encoder: RelationalEncoder, rows: np.ndarray, fanouts: Sequence[int]
    ) -> Tensor:
        """Encode target nodes from neighbours drawn with a seed from torch's default generator.

        Args:
            encoder: An encoder with one layer for each fan-out.
            rows: Distinct nodes of its target type.
            fanouts: The most neighbours of a node in each relation, outwards from the targets.

        Returns:
            ``[len(rows), layers, dim]``, with gradients.
        """
        require_dgl(_FEATURE)
        seed = int(torch.randint(2**31, ()))
        return encoder(*dgl_draw(seed, lambda: self._gather(encoder, rows, fanouts)))

    @torch.no_grad()
    def full(self, encoder: RelationalEncoder, rows: np.ndarray) -> Tensor:
        """Encode target nodes from all their neighbours, in evaluation mode and without DGL.

        Returns:
            ``[len(rows), layers, dim]``. The encoder is left in the mode that it came in.
        """
        distinct, places = np.unique(rows, return_inverse=True)
        features, hops = self._gather(encoder, distinct, [None] * len(encoder.layers))
        training = encoder.training
        try:
            return encoder.eval()(features, hops, self._chunk)[torch.from_numpy(places)]
        finally:
            encoder.train(training)

    def _gather(
        self, encoder: RelationalEncoder, rows: np.ndarray, fanouts: Sequence[int | None]
    ) -> tuple[dict[int, Tensor], list[Hop]]:
        """Walk outwards from the rows, and return the encoder's arguments."""
        like = next(encoder.parameters())
        nodes, hops = {encoder.target: np.asarray(rows, dtype=np.int64)}, []
        for fanout in fanouts:
            matrices = {
                number: self._samplers[number].draw(nodes[node_type], fanout)
                for node_type in nodes
                for number in encoder.arriving(node_type)
            }
            receivers = {node_type: len(each) for node_type, each in nodes.items()}
            nodes, places = self._extend(nodes, matrices)
            edges = {
                number: Edges(
                    torch.from_numpy(matrix.indptr).to(like.device, torch.int32),
                    torch.from_numpy(places[self.relations[number][1]].take(matrix.indices)).to(
                        like.device
                    ),
                    torch.from_numpy(matrix.data).to(like),
                )
                for number, matrix in matrices.items()
            }
            hops.append(Hop(receivers, edges))
        features = {
            node_type: torch.from_numpy(self._features[node_type].take(each, axis=0)).to(like)
            for node_type, each in nodes.items()
        }
        return features, hops

    def _extend(
        self, receivers: _Nodes, matrices: Mapping[int, sparse.csr_array]
    ) -> tuple[_Nodes, dict[int, np.ndarray]]:
        """List the new senders after the receivers, and map each type's rows to their places."""
        nodes, places = {}, {}
        for node_type in sorted({*receivers, *(self.relations[number][1] for number in matrices)}):
            first = receivers.get(node_type, np.empty(0, dtype=np.int64))
            new = np.zeros(len(self._features[node_type]), dtype=bool)
            for number, matrix in matrices.items():
                if self.relations[number][1] == node_type:
                    new[matrix.indices] = True
            new[first] = False
            nodes[node_type] = np.concatenate([first, np.flatnonzero(new)])
            places[node_type] = np.empty(len(new), dtype=np.int32)
            places[node_type][nodes[node_type]] = np.arange(len(nodes[node_type]))
        return nodes, places


class _Sampler:
    """Draws rows of one step's operator. DGL sees only the rows that exceed the fan-out."""

    def __init__(self, step: Step, operator: sparse.csr_array) -> None:
        self._step, self._operator = step, operator
        self._degrees = np.diff(operator.indptr)
        self._graph: Any = None

    def draw(self, rows: np.ndarray, fanout: int | None) -> sparse.csr_array:
        """Keep at most ``fanout`` entries of each of these rows, and make them add up to 1."""
        operator, degrees = self._operator, self._degrees[rows]
        if fanout is None or not (crowded := degrees > fanout).any():
            return operator[rows]
        counts = np.minimum(degrees, fanout)
        starts = np.concatenate([[0], counts.cumsum()])
        entries = np.repeat(operator.indptr[rows] - starts[:-1], counts) + np.arange(starts[-1])
        slots, drawn = np.repeat(crowded, counts), self._sample(rows[crowded], fanout)
        entries[slots] = drawn
        weights = operator.data.take(entries)
        kept = operator.data.take(drawn).reshape(-1, fanout)
        weights[slots] = (kept / kept.sum(axis=1, keepdims=True)).ravel()
        shape = len(rows), operator.shape[1]
        return sparse.csr_array((weights, operator.indices.take(entries), starts), shape)

    def _sample(self, rows: np.ndarray, fanout: int) -> np.ndarray:
        """The positions in the operator of ``fanout`` entries of each row, row after row."""
        dgl, step = require_dgl(_FEATURE), self._step
        if self._graph is None:
            counts = dict(zip((step.start, step.end), self._operator.shape, strict=True))
            self._graph, _ = dgl_graph({step: self._operator}, counts)
        seeds = {self._graph.canonical_etypes[0][2]: torch.from_numpy(rows)}
        sample = dgl.sampling.sample_neighbors(
            self._graph, seeds, fanout, copy_ndata=False, copy_edata=True
        )
        return sample.edata[dgl.EID].numpy()
