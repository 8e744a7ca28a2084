"""CHoE's views: binary graphs over the target nodes, one for each returning meta-path."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from scipy import sparse

from hetero_experts.config import NamedPaths, ViewSettings
from hetero_experts.data.graphs.graph import Graph
from hetero_experts.data.metapaths.paths import MetaPath, parse, symmetric_paths
from hetero_experts.data.metapaths.reach import Reach, follow, row_blocks, sample_ends
from hetero_experts.errors import UnsuitedError
from hetero_experts.progress import notify
from hetero_experts.storage import storable


@storable("view_plan")
@dataclass(frozen=True, eq=False)
class ViewPlan:
    """The meta-paths that become views.

    Attributes:
        paths: Those that are used.
        sizes: Every candidate's estimated edges and density, and whether it is used.
        notes: Why any was left out.
        caps: For the name of each path above ``max_edges``, the most neighbours that a node
            draws if it is built as a binary graph.
    """

    paths: tuple[MetaPath, ...]
    sizes: pd.DataFrame
    notes: tuple[str, ...]
    caps: dict[str, int] = field(default_factory=dict)

    @property
    def node_type(self) -> str:
        return self.paths[0].start

    def summary(self) -> pd.DataFrame:
        return self.sizes


def plan_views(graph: Graph, node_type: str, named: NamedPaths, settings: ViewSettings) -> ViewPlan:
    """Choose the meta-paths, and estimate their sizes before any is built."""
    reach = Reach(graph, node_type)
    named = named or graph.metapaths
    candidates = [parse(graph, node_type, path) for path in named]
    candidates = list(dict.fromkeys(candidates)) or symmetric_paths(graph, node_type)
    edges = {p: _estimate_edges(reach, p, settings.max_edges) for p in candidates if p.returns}
    if not edges:
        raise UnsuitedError(f"CHoE needs a meta-path from {node_type!r} back to it, and has none.")

    density = {path: count / reach.num_nodes**2 for path, count in edges.items()}
    left_out = {
        path: f"{path.name} links about {share:.0%} of all pairs, so it tells few nodes apart."
        for path, share in density.items()
        if share > settings.max_density and not named
    }
    if len(left_out) == len(edges):  # a nearly complete view is better than none
        left_out = {}
    left_out |= {
        p: f"{p.name} does not return to {node_type}." for p in candidates if not p.returns
    }
    used = tuple(path for path in edges if path not in left_out)
    caps = {p.name: settings.max_neighbours for p in used if edges[p] > settings.max_edges}

    notes = tuple(f"CHoE leaves out a meta-path: {reason}" for reason in left_out.values())
    for note in notes:
        notify(note)
    sizes = pd.DataFrame(
        [(p.name, edges[p], density[p], p in used, p.name in caps) for p in edges],
        columns=["meta-path", "estimated edges", "density", "used", "above max_edges"],
    )
    return ViewPlan(used, sizes, notes, caps)


def build_views(graph: Graph, plan: ViewPlan) -> dict[str, sparse.csr_array]:
    """Build each meta-path's boolean ``[nodes, nodes]`` matrix, with self-loops.

    A row holds a node's neighbours. In a sampled view, they need not have drawn it in return.
    """
    for name, cap in plan.caps.items():
        notify(f"{name} is above views.max_edges, so each node samples up to {cap} neighbours.")
    return {path.name: _view(graph, path, plan.caps.get(path.name)) for path in plan.paths}


def _estimate_edges(reach: Reach, path: MetaPath, limit: int) -> int:
    """Where the limit is at stake, trust the estimate that cannot miss a hub."""
    even, skewed = reach.estimate_pairs(path.steps), reach.estimate_skewed_pairs(path.steps)
    return skewed if max(even, skewed) > limit else even


def _view(graph: Graph, path: MetaPath, cap: int | None) -> sparse.csr_array:
    view = _all_ends(graph, path) if cap is None else sample_ends(graph, path.steps, cap)
    return view + sparse.eye_array(view.shape[0], dtype=bool, format="csr")


def _all_ends(graph: Graph, path: MetaPath) -> sparse.csr_array:
    links = [step.matrix(graph).astype(bool) for step in path.steps]
    rows = np.arange(len(graph.ids_of(path.start)))
    blocks = [follow(links, block) for block in row_blocks(rows, links)]
    # Transposing twice sorts the columns in linear time, which sorting each row does not.
    return sparse.vstack(blocks, format="csr").tocsc().tocsr()
