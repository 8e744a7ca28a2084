"""A source or target graph, in the forms that the baselines read. It holds no labels."""

from collections.abc import Mapping
from functools import cached_property, reduce
from operator import add
from typing import NamedTuple

import numpy as np
import torch
from scipy import sparse
from torch import Tensor
from torch.nn import functional as F

from hetero_experts.config import AlignmentSettings
from hetero_experts.data.graphs.graph import Graph
from hetero_experts.data.metapaths.paths import steps_from
from hetero_experts.errors import InputError
from hetero_experts.learning.baselines.matrices import normalised
from hetero_experts.learning.embeddings import fit_alignment
from hetero_experts.storage import storable

_MAX_PAIRWISE_NODES = 20_000


@storable("baseline_schema")
class SourceSchema(NamedTuple):
    """The names that a pre-trained baseline's modules are tied to.

    Attributes:
        feature_dim: The width of every type's features.
        views: The meta-paths.
        node_types: All types.
        relations: The steps that leave the classified type.
        neighbour_types: The types that they lead to, each with its number of nodes.
        onward_relations: The steps that leave those types.
    """

    feature_dim: int
    views: tuple[str, ...]
    node_types: tuple[str, ...]
    relations: tuple[str, ...]
    neighbour_types: dict[str, int]
    onward_relations: tuple[str, ...]


class Links(NamedTuple):
    """One relation's boolean matrix, whose columns are the nodes of ``node_type``."""

    node_type: str
    matrix: sparse.csr_array


class Domain:
    """A graph, the type that is classified, and that type's views and aligned features."""

    def __init__(
        self,
        graph: Graph,
        node_type: str,
        views: Mapping[str, sparse.csr_array],
        features: np.ndarray,
    ) -> None:
        self.graph, self.node_type, self.views = graph, node_type, views
        self.num_nodes, self.feature_dim = features.shape
        self.features = torch.tensor(features, dtype=torch.float32)
        self.unit_features = _unit_rows(self.features)
        self._unit_features = {node_type: self.unit_features}

    @property
    def schema(self) -> SourceSchema:
        ends = {node_type: matrix.shape[1] for node_type, matrix in self.relations.values()}
        names = tuple(self.views), tuple(self.node_types), tuple(self.relations)
        onward = tuple(name for end in ends for name in self.relations_of(end))
        return SourceSchema(self.feature_dim, *names, ends, onward)

    @cached_property
    def node_types(self) -> list[str]:
        """The classified type, and then the others that have edges."""
        linked = (name for name in sorted(self.graph.ids) if steps_from(self.graph, name))
        return list(dict.fromkeys([self.node_type, *linked]))

    @cached_property
    def union(self) -> sparse.csr_array:
        """The edges of all views, which is the graph that a homogeneous method sees.

        Its weights are the mean of the normalised views. Without them, a view with a thousand
        neighbours a node would drown one with ten.
        """
        return reduce(add, map(normalised, self.views.values())) * np.float32(1 / len(self.views))

    @cached_property
    def relations(self) -> dict[str, Links]:
        """Every step that leaves the classified type, by name."""
        return self.relations_of(self.node_type)

    def relations_of(self, node_type: str) -> dict[str, Links]:
        """Every step that leaves any type, by name."""
        return {
            "~" * step.backwards + str(step.relation): Links(step.end, step.matrix(self.graph) > 0)
            for step in steps_from(self.graph, node_type)
        }

    def unit_features_of(self, node_type: str) -> Tensor:
        """Any type's aligned ``[nodes, feature_dim]`` features, centred and with unit rows."""
        if node_type not in self._unit_features:
            settings = AlignmentSettings(feature_dim=self.feature_dim)
            features = fit_alignment(self.graph, node_type, settings).encode(self.graph)
            self._unit_features[node_type] = _unit_rows(torch.from_numpy(features).float())
        return self._unit_features[node_type]

    def require_small(self, title: str) -> None:
        """Refuse a graph that is too large for a method that compares every pair of nodes."""
        if self.num_nodes > _MAX_PAIRWISE_NODES:
            raise InputError(
                f"{title} compares every pair of {self.node_type!r} nodes, and takes at most "
                f"{_MAX_PAIRWISE_NODES:,}, not {self.num_nodes:,}. Choose another baseline.name."
            )


def _unit_rows(x: Tensor) -> Tensor:
    """Centre first, or the leading component, which is nearly constant, sets every length."""
    return F.normalize(x - x.mean(0))
