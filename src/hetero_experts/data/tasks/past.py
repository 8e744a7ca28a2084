"""A graph as it was before some moment, which is all that a split by time may learn from."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy import sparse

from hetero_experts.data.graphs.graph import Graph, Relation
from hetero_experts.data.tasks.pairs import Pairs
from hetero_experts.storage import storable


@storable("past")
@dataclass(frozen=True, eq=False)
class Past:
    """The earlier part of one graph.

    Attributes:
        rows: For each type, the ascending rows of the nodes that existed.
        edges: For each relation, the weights that it had then, between those nodes alone.
    """

    rows: dict[str, np.ndarray]
    edges: dict[Relation, sparse.csr_array]

    def of(self, whole: Graph) -> Graph:
        """The graph as it was. Its rows are not those of ``whole``."""
        ids = {name: whole.ids[name][rows] for name, rows in self.rows.items()}
        attributes = {
            name: table.iloc[self.rows[name]].reset_index(drop=True)
            if isinstance(table, pd.DataFrame)
            else table[self.rows[name]]
            for name, table in whole.attributes.items()
        }
        return replace(whole, ids=ids, edges=self.edges, attributes=attributes)

    def with_later_edges(self, whole: Graph) -> Graph:
        """The same nodes, with every edge that they ever have among them."""
        edges = {
            relation: matrix[self.rows[relation.source]][:, self.rows[relation.target]]
            for relation, matrix in whole.edges.items()
        }
        return replace(self.of(whole), edges=edges)

    def renumber(self, relation: Relation, pairs: Pairs) -> Pairs:
        """Move pairs of nodes that existed from the whole graph's rows to the earlier one's."""
        sources = np.searchsorted(self.rows[relation.source], pairs.sources)
        targets = np.searchsorted(self.rows[relation.target], pairs.targets)
        return Pairs(sources, targets, pairs.true)
