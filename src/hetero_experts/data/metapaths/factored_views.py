"""CHoE's views as random walks, kept as one matrix for each step and never multiplied out."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from hetero_experts.data.graphs.graph import Graph
from hetero_experts.data.metapaths.operators import row_normalise
from hetero_experts.data.metapaths.paths import MetaPath
from hetero_experts.data.metapaths.views import ViewPlan
from hetero_experts.storage import storable


@storable("factored_view")
@dataclass(frozen=True, eq=False)
class FactoredView:
    """The transition matrix ``diag(stays) + ∏ factors``.

    A walk that meets a dead end stays where it began. One of two steps has its chance of coming
    straight back halved, or a node with few shared neighbours would hardly ever leave.

    Attributes:
        factors: The steps, from the first.
        stays: ``[nodes]``.
        degrees: Each node's neighbours along the first step, less half of those that lead back.
    """

    factors: tuple[sparse.csr_array, ...]
    stays: np.ndarray
    degrees: np.ndarray

    def summary(self) -> pd.DataFrame:
        sizes = [(*factor.shape, factor.nnz) for factor in self.factors]
        return pd.DataFrame(sizes, columns=["starts", "ends", "non-zeros"])


def factor_views(graph: Graph, plan: ViewPlan) -> dict[str, FactoredView]:
    """Build each meta-path's walk, in memory linear in the graph's own edges."""
    return {path.name: _factor(graph, path) for path in plan.paths}


def _factor(graph: Graph, path: MetaPath) -> FactoredView:
    factors = [row_normalise(step.matrix(graph)) for step in path.steps]
    first = factors[0]
    finished = np.ones(first.shape[0], dtype=np.float32)
    for factor in reversed(factors):
        finished = factor @ finished
    returned = (first * factors[1].T).sum(axis=1) if len(factors) == 2 else 0 * finished
    kept, degrees = 1 - returned / 2, np.diff(first.indptr)
    first.data /= kept.repeat(degrees)
    stays = (1 - finished - returned / 2) / kept
    return FactoredView(tuple(factors), stays, (degrees * kept).astype(np.float32))
