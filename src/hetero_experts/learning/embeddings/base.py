"""What every encoder offers, and how it finds the neighbours that it knows."""

from collections.abc import Mapping
from typing import Protocol

import numpy as np
import pandas as pd
from scipy import sparse

from hetero_experts.data.graphs.graph import Graph
from hetero_experts.data.metapaths.paths import MetaPath, Step


class Encoder(Protocol):
    """Gives the nodes of one type their features, in any graph with the schema it was fitted on."""

    def encode(self, graph: Graph) -> np.ndarray:
        """Return the float32 ``[nodes, dim]`` features."""

    def summary(self) -> pd.DataFrame:
        """Say in one row what the features are made from."""


def summary_row(node_type: str, origin: str, columns: int, features: int) -> pd.DataFrame:
    """Build an encoder's summary."""
    row = node_type, origin, columns, features
    return pd.DataFrame([row], columns=["type", "made from", "columns", "features"])


def incidence(
    graph: Graph, node_type: str, neighbours: Mapping[Step | MetaPath, pd.Index]
) -> sparse.csr_array:
    """The links from each node to the known neighbours, in the order in which they are known."""
    blocks = [sparse.csr_array((len(graph.ids_of(node_type)), 0), dtype=np.float32)]
    for step, known in neighbours.items():
        links = step.matrix(graph).tocoo()
        columns = graph.recognise(step.end, known)[links.col]
        kept = columns >= 0
        cells = links.data[kept], (links.row[kept], columns[kept])
        blocks.append(sparse.csr_array(cells, shape=(links.shape[0], len(known))))
    return sparse.hstack(blocks, format="csr")
