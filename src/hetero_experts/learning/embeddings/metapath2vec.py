"""metapath2vec (Dong et al., https://doi.org/10.1145/3097983.3098036): each walk is a sentence."""

from itertools import cycle, islice

import numpy as np
import torch

from hetero_experts.config import EmbeddingSettings
from hetero_experts.data.graphs.dgl_import import require_dgl
from hetero_experts.data.graphs.graph import Graph
from hetero_experts.data.metapaths.dgl_sampling import dgl_draw, dgl_graph
from hetero_experts.data.metapaths.paths import MetaPath, steps_from, symmetric_paths
from hetero_experts.learning.embeddings.numbering import count_nodes, first_numbers
from hetero_experts.learning.embeddings.skip_gram import train_skip_gram

_EPOCHS = 20
_WALK_NODES = 16
_WINDOW = 5
_GROUP_WALKS = 4


def train_metapath2vec(graph: Graph, settings: EmbeddingSettings) -> np.ndarray:
    """Return ``[nodes of all types, dim]`` vectors, for a graph with at least one edge."""
    return train_skip_gram(
        Walker(graph).draw,
        count_nodes(graph),
        settings,
        window=_WINDOW,
        group=_GROUP_WALKS,
        default_epochs=_EPOCHS,
        title="Training metapath2vec",
    )


class Walker:
    """Draws random walks that repeat the symmetric meta-paths of every type."""

    def __init__(self, graph: Graph) -> None:
        self._dgl = require_dgl("metapath2vec")
        steps = [step for name in graph.ids for step in steps_from(graph, name)]
        matrices = {step: step.matrix(graph) for step in steps}
        self._counts = {name: len(ids) for name, ids in graph.ids.items()}
        self._network, self._edge_types = dgl_graph(matrices, self._counts)
        self._able = {step: np.diff(matrix.indptr) > 0 for step, matrix in matrices.items()}
        self._paths = {name: symmetric_paths(graph, name) for name in graph.ids}
        self._first = first_numbers(graph)

    def draw(self, rng: np.random.Generator) -> np.ndarray:
        """Walk once from every node with an edge, along one of the paths that it can start.

        Returns:
            Node numbers, ``[walks, length]``, padded with -1 after a dead end.
        """

        def walk_all() -> np.ndarray:
            walks = []
            for name, paths in self._paths.items():
                chosen = self._choose(name, rng)
                walks += [
                    self._walk(paths[position], np.flatnonzero(chosen == position))
                    for position in np.unique(chosen[chosen >= 0])
                ]
            return np.concatenate(walks)

        return dgl_draw(int(rng.integers(2**31)), walk_all)

    def _choose(self, node_type: str, rng: np.random.Generator) -> np.ndarray:
        """For each node, the position of a path that it can start, or -1."""
        count = self._counts[node_type]
        chosen, highest = np.full(count, -1), np.full(count, -1.0)
        for position, path in enumerate(self._paths[node_type]):
            lots = rng.random(count)
            wins = self._able[path.steps[0]] & (lots > highest)
            chosen[wins], highest[wins] = position, lots[wins]
        return chosen

    def _walk(self, path: MetaPath, starts: np.ndarray) -> np.ndarray:
        steps = list(islice(cycle(path.steps), _WALK_NODES - 1))
        # A step's edges point from its end to its start, as messages flow, so walk its reverse's.
        edge_types = [self._edge_types[step.back] for step in steps]
        rows, _ = self._dgl.sampling.random_walk(
            self._network, torch.from_numpy(starts).to(self._network.idtype), metapath=edge_types
        )
        first = np.array([self._first[path.start], *(self._first[step.end] for step in steps)])
        return np.where(rows.numpy() < 0, -1, rows.numpy() + first).astype(np.int32)
