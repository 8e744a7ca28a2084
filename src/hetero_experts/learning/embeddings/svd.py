"""Node features by truncated SVD, of a type's attributes or of its incidence matrix.

An encoder is fitted once and then applies to any graph with the same schema. It knows neighbours
by id, so row order does not matter, and a new node gets features from the neighbours it knows.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy import sparse

from hetero_experts.config import AlignmentSettings, EmbeddingSettings
from hetero_experts.data.graphs.graph import Graph
from hetero_experts.data.metapaths.operators import spmm
from hetero_experts.data.metapaths.paths import MetaPath, Step, steps_from
from hetero_experts.data.metapaths.reach import Reach
from hetero_experts.errors import InputError, preview
from hetero_experts.learning.embeddings.attributes import (
    AttributeEncoder,
    inverse_frequencies,
    side_by_side,
    tf_idf,
)
from hetero_experts.learning.embeddings.base import incidence, summary_row
from hetero_experts.learning.embeddings.factorisation import truncated_svd
from hetero_experts.progress import progress
from hetero_experts.storage import storable

_POWER_ITERATIONS = 3
# A sparse incidence matrix has many nearly equal singular values, and CHoE's few labels cannot
# make up for a poor SVD of it. Diffusion partly does.
_ALIGNMENT_ITERATIONS = 15
_STRUCTURE_ITERATIONS = 5
_MOST_INCIDENCES = 50_000_000
_NEGLIGIBLE = 1e-4
# In an ordinary table, the direction of least variance may be the one that tells the class.
TABLE_WIDTH = 256


@storable("node_encoder")
@dataclass(frozen=True, eq=False)
class NodeEncoder:
    """Gives the nodes of one type their features.

    Attributes:
        node_type: The type.
        attributes: Encodes its attributes, if it has any that vary.
        neighbours: For each step or path, the ids behind the columns of the incidence matrix.
        rarity: The inverse document frequency of each of those columns.
        basis: Maps the encoded attributes and incidences to features, ``[columns, dim]``.
    """

    node_type: str
    attributes: AttributeEncoder | None
    neighbours: dict[Step | MetaPath, pd.Index]
    rarity: np.ndarray
    basis: np.ndarray

    @classmethod
    def fit(
        cls,
        graph: Graph,
        node_type: str,
        dim: int,
        structure_below: int = 1,
        whole_up_to: int = 0,
        structure_iterations: int = _POWER_ITERATIONS,
    ) -> "NodeEncoder":
        """Find the leading components.

        Args:
            graph: The graph.
            node_type: The type to encode.
            dim: The most components.
            structure_below: With fewer attribute columns, the incidence matrix joins in.
            whole_up_to: With no more attribute columns, none is lost, whatever ``dim`` is.
            structure_iterations: The SVD's power iterations when the incidence matrix joins in.
        """
        attributes, blocks = _usable_attributes(graph, node_type)
        width = sum(block.shape[1] for block in blocks)
        dim = max(dim, width) if width <= whole_up_to else dim
        steps = steps_from(graph, node_type) if width < structure_below else []
        neighbours, rarity, links = _weighted_incidence(graph, node_type, steps)
        basis = _basis([*blocks, links], dim, structure_iterations if steps else _POWER_ITERATIONS)
        return cls(node_type, attributes, neighbours, rarity, basis)

    def encode(self, graph: Graph) -> np.ndarray:
        """Return the float32 ``[nodes, dim]`` features."""
        blocks = []
        if self.attributes is not None:
            if self.node_type not in graph.attributes:
                raise InputError(f"The attributes of {self.node_type!r} are missing.")
            blocks = self.attributes.blocks(graph.attributes[self.node_type])
        blocks.append(tf_idf(incidence(graph, self.node_type, self.neighbours), self.rarity))
        return spmm(side_by_side(blocks), self.basis)

    def check_neighbours(self, graph: Graph) -> None:
        """Refuse a graph that has lost most neighbours, and whose links mostly go to others."""
        ways = self.neighbours
        kept = (graph.ids[way.end].get_indexer(ids) >= 0 for way, ids in ways.items())
        if all(each.sum() >= len(each) / 2 for each in kept):
            return
        links = sum(way.matrix(graph).nnz for way in ways)
        if incidence(graph, self.node_type, ways).nnz < links / 2:
            ends = preview(map(repr, dict.fromkeys(way.end for way in ways)))
            raise InputError(
                f"The model knows each {self.node_type!r} by the ids of its {ends} neighbours, and "
                "most of those are gone from this graph. Keep the ids as they were, or fit again."
            )

    def summary(self) -> pd.DataFrame:
        origins = ["attributes"] * (self.attributes is not None)
        origins += dict.fromkeys(f"{step.end} neighbours" for step in self.neighbours)
        return summary_row(self.node_type, ", ".join(origins), *self.basis.shape)


def fit_svd(
    graph: Graph, node_types: Sequence[str], settings: EmbeddingSettings
) -> dict[str, NodeEncoder]:
    """Fit an encoder for each type, on its attributes if it has usable ones."""
    encoders = {}
    with progress("Fitting embeddings", len(node_types)) as advance:
        for name in node_types:
            encoders[name] = NodeEncoder.fit(
                graph, name, settings.embedding_dim, whole_up_to=TABLE_WIDTH
            )
            advance(name)
    return encoders


def fit_alignment(graph: Graph, node_type: str, settings: AlignmentSettings) -> NodeEncoder:
    """Fit CHoE's SVD, padded with zeros where a graph has too few components to fill its width."""
    encoder = NodeEncoder.fit(
        graph,
        node_type,
        settings.feature_dim,
        settings.structure_below,
        structure_iterations=_ALIGNMENT_ITERATIONS,
    )
    padding = settings.feature_dim - encoder.basis.shape[1]
    return replace(encoder, basis=np.pad(encoder.basis, [(0, 0), (0, padding)]))


def fit_structure(graph: Graph, paths: Sequence[MetaPath], dim: int) -> NodeEncoder:
    """Fit an SVD of the nodes that lie halfway along some meta-paths from one type.

    Where those are too many to list, the nodes of a path's first step stand in.
    """
    node_type = paths[0].start
    reach = Reach(graph, node_type)
    halves = [path.steps[: (len(path.steps) + 1) // 2] for path in paths]
    walks = [h if reach.estimate_skewed_pairs(h) <= _MOST_INCIDENCES else h[:1] for h in halves]
    ways = [MetaPath.of(graph, node_type, walk) for walk in walks]
    neighbours, rarity, links = _weighted_incidence(graph, node_type, ways)
    basis = _basis([links], dim, _STRUCTURE_ITERATIONS)
    return NodeEncoder(node_type, None, neighbours, rarity, basis)


def has_usable_attributes(graph: Graph, node_type: str) -> bool:
    """Whether a type has attributes that differ between its nodes."""
    return _usable_attributes(graph, node_type)[0] is not None


def _usable_attributes(
    graph: Graph, node_type: str
) -> tuple[AttributeEncoder | None, list[sparse.csr_array]]:
    if node_type in graph.attributes:
        encoder = AttributeEncoder.fit(graph.attributes[node_type])
        blocks = encoder.blocks(graph.attributes[node_type])
        if any(map(_varies, blocks)):
            return encoder, blocks
    return None, []


def _weighted_incidence(
    graph: Graph, node_type: str, ways: Sequence[Step | MetaPath]
) -> tuple[dict[Step | MetaPath, pd.Index], np.ndarray, sparse.csr_array]:
    neighbours = {way: graph.ids[way.end] for way in ways}
    links = incidence(graph, node_type, neighbours)
    rarity = inverse_frequencies(links)
    return neighbours, rarity, tf_idf(links, rarity)


def _varies(block: sparse.csr_array) -> bool:
    """The first rows usually tell."""
    parts = (block[:rows] for rows in (100, block.shape[0]))
    return bool(block.nnz) and any((p.max(axis=0) - p.min(axis=0)).count_nonzero() for p in parts)


def _basis(blocks: list[sparse.csr_array], dim: int, iterations: int) -> np.ndarray:
    """The leading right singular vectors, with each block given the same total weight.

    They are scaled so that the features have a mean square of 1.
    """
    norms = [float(np.linalg.norm(block.data)) or 1.0 for block in blocks]
    weights = np.repeat(np.reciprocal(norms), [block.shape[1] for block in blocks])
    matrix = side_by_side([b / np.float32(n) for b, n in zip(blocks, norms, strict=True)])
    if not matrix.data.any():
        return np.zeros((matrix.shape[1], 1), dtype=np.float32)
    values, vectors = truncated_svd(matrix, min(dim, *matrix.shape), iterations)
    kept = values > _NEGLIGIBLE * values[0]
    scale = np.sqrt(matrix.shape[0] * kept.sum() / np.square(values[kept]).sum())
    return np.ascontiguousarray(scale * weights[:, None] * vectors[:, kept], dtype=np.float32)
