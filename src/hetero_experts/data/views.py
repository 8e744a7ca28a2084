"""CHoE's views: binary graphs over the target nodes, one for each returning meta-path."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from hetero_experts.config import NamedPaths, ViewSettings
from hetero_experts.data.graph import Graph
from hetero_experts.data.metapaths import MetaPath, parse, symmetric_paths
from hetero_experts.data.reach import Reach, follow, row_blocks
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
    """

    paths: tuple[MetaPath, ...]
    sizes: pd.DataFrame
    notes: tuple[str, ...]

    def summary(self) -> pd.DataFrame:
        return self.sizes


def plan_views(graph: Graph, node_type: str, named: NamedPaths, settings: ViewSettings) -> ViewPlan:
    """Choose the meta-paths, and estimate their sizes before any is built."""
    reach = Reach(graph, node_type)
    named = named or graph.metapaths
    candidates = [parse(graph, node_type, path) for path in named]
    candidates = list(dict.fromkeys(candidates)) or symmetric_paths(graph, node_type)
    edges = {path: reach.estimate_pairs(path.steps) for path in candidates if path.returns}
    if not edges:
        raise UnsuitedError(f"CHoE needs a meta-path from {node_type!r} back to it, and has none.")

    density = {path: count / reach.num_nodes**2 for path, count in edges.items()}
    too_large = {
        path: f"{path.name} has about {count:,} edges, above views.max_edges={settings.max_edges}."
        for path, count in edges.items()
        if count > settings.max_edges
    }
    if too_large and (named or len(too_large) == len(edges)):
        raise UnsuitedError("CHoE needs smaller meta-paths: " + next(iter(too_large.values())))
    too_dense = {
        path: f"{path.name} links about {share:.0%} of all pairs, so it tells few nodes apart."
        for path, share in density.items()
        if share > settings.max_density and not named
    }
    left_out = too_dense | too_large
    if len(left_out) == len(edges):  # a nearly complete view is better than none
        left_out = too_large
    left_out |= {
        p: f"{p.name} does not return to {node_type}." for p in candidates if not p.returns
    }

    notes = tuple(f"CHoE leaves out a meta-path: {reason}" for reason in left_out.values())
    for note in notes:
        notify(note)
    sizes = pd.DataFrame(
        [(path.name, edges[path], density[path], path not in left_out) for path in edges],
        columns=["meta-path", "estimated edges", "density", "used"],
    )
    return ViewPlan(tuple(path for path in edges if path not in left_out), sizes, notes)


def build_views(graph: Graph, plan: ViewPlan) -> dict[str, sparse.csr_array]:
    """Build each meta-path's boolean ``[nodes, nodes]`` matrix, with self-loops."""
    return {path.name: _view(graph, path) for path in plan.paths}


def _view(graph: Graph, path: MetaPath) -> sparse.csr_array:
    links = [step.matrix(graph).astype(bool) for step in path.steps]
    rows = np.arange(len(graph.ids_of(path.start)))
    blocks = [follow(links, block) for block in row_blocks(rows, links)]
    # Transposing twice sorts the columns in linear time, which sorting each row does not.
    view = sparse.vstack(blocks, format="csr").tocsc().tocsr()
    return view + sparse.eye_array(len(rows), dtype=bool, format="csr")
