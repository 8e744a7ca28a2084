"""Turns a trained table into features: a vector for each known node, and a guess for a new one."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import torch

from hetero_experts.data.graphs.graph import Graph
from hetero_experts.data.metapaths.paths import Step, steps_from
from hetero_experts.learning.embeddings.base import incidence, summary_row
from hetero_experts.learning.embeddings.descent import one_thread
from hetero_experts.learning.embeddings.numbering import first_numbers
from hetero_experts.storage import storable


@storable("vector_encoder")
@dataclass(frozen=True, eq=False)
class VectorEncoder:
    """Gives the nodes of one type their trained vectors, and a new one its neighbours' mean.

    Attributes:
        node_type: The type.
        method: The name of the method that trained the vectors.
        steps: The steps that lead to a node's neighbours.
        ids: For this type and those of its neighbours, the nodes that had an edge in training.
        vectors: Their vectors, ``[ids, dim]`` for each of these types.
    """

    node_type: str
    method: str
    steps: tuple[Step, ...]
    ids: dict[str, pd.Index]
    vectors: dict[str, np.ndarray]

    def encode(self, graph: Graph) -> np.ndarray:
        """Return the float32 ``[nodes, dim]`` features."""
        own = self.vectors[self.node_type]
        positions = graph.recognise(self.node_type, self.ids[self.node_type])
        new = positions < 0
        features = np.zeros((len(positions), own.shape[1]), dtype=np.float32)
        features[~new] = own[positions[~new]]
        if new.any():
            weights = np.zeros(new.sum())
            for step in self.steps:
                links = incidence(graph, self.node_type, {step: self.ids[step.end]})[new]
                features[new] += links @ self.vectors[step.end]
                weights += links.sum(axis=1)
            features[new] /= np.where(weights > 0, weights, 1)[:, None]
        return features

    def summary(self) -> pd.DataFrame:
        origin = f"{self.method} vectors"
        return summary_row(self.node_type, origin, *self.vectors[self.node_type].shape)


def vector_encoders(
    graph: Graph, node_types: Sequence[str], table: np.ndarray, method: str
) -> dict[str, VectorEncoder]:
    """Make encoders from the ``[nodes of all types, dim]`` vectors that a method trained."""
    steps = {name: tuple(steps_from(graph, name)) for name in graph.ids}
    linked, vectors = {}, {}
    for name, first in first_numbers(graph).items():
        linked[name] = np.zeros(len(graph.ids[name]), dtype=bool)
        for step in steps[name]:
            linked[name] |= np.diff(step.matrix(graph).indptr) > 0
        vectors[name] = _standardise(table[first + np.flatnonzero(linked[name])])
    ids = {name: graph.ids[name][rows] for name, rows in linked.items()}
    vectors = _turn_together(graph, steps, linked, vectors)

    encoders = {}
    for name in node_types:
        kept = dict.fromkeys([name, *(step.end for step in steps[name])])
        encoders[name] = VectorEncoder(
            name, method, steps[name], {k: ids[k] for k in kept}, {k: vectors[k] for k in kept}
        )
    return encoders


def _standardise(vectors: np.ndarray) -> np.ndarray:
    """Centre one type's vectors, unless it has only one, and scale them to a mean square of 1."""
    if len(vectors) > 1:
        vectors = vectors - vectors.mean(axis=0, dtype=np.float64).astype(np.float32)
    return vectors / np.sqrt(np.square(vectors).mean()) if vectors.any() else vectors


def _turn_together(
    graph: Graph,
    steps: Mapping[str, Sequence[Step]],
    linked: Mapping[str, np.ndarray],
    vectors: Mapping[str, np.ndarray],
) -> dict[str, np.ndarray]:
    """Rotate each type's vectors as a whole, to lie closest to those of their neighbours.

    Training leaves two linked types in unrelated coordinates: LINE never compares their vectors,
    and ComplEx does so through a relation. The mean of a paper's authors would then say nothing
    about the paper. A rotation changes no distance within a type.
    """
    turned: dict[str, np.ndarray] = {}
    while waiting := [name for name in vectors if name not in turned]:
        name = max(waiting, key=lambda each: any(step.end in turned for step in steps[each]))
        own = vectors[name]
        sums = [
            step.matrix(graph)[linked[name]][:, linked[step.end]] @ turned[step.end]
            for step in steps[name]
            if step.end in turned
        ]
        turned[name] = _rotate(own, np.asarray(sum(sums), np.float32)) if sums else own
    return turned


def _rotate(vectors: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Solve the orthogonal Procrustes problem."""
    with one_thread():
        own = torch.from_numpy(vectors)
        left, _, right = torch.linalg.svd(own.T @ torch.from_numpy(targets))
        return (own @ (left @ right)).numpy()
