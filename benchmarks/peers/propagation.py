"""Means along meta-paths in DGL and PyG. Both reuse the endings that paths share."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np
import torch
from torch import Tensor

from hetero_experts.data.graphs.graph import Graph
from hetero_experts.data.metapaths.dgl_sampling import dgl_graph
from hetero_experts.data.metapaths.paths import MetaPath, Step

Mean = Callable[[Step, Tensor], Tensor]


def dgl_mean(graph: Graph, steps: Sequence[Step]) -> Mean:
    """``update_all`` with built-in functions, on 32-bit ids and ready sparse formats."""
    import dgl.function as fn

    counts = {name: len(ids) for name, ids in graph.ids.items()}
    g, names = dgl_graph({step: step.matrix(graph) for step in steps}, counts)
    g = g.int()
    g.create_formats_()

    def mean(step: Step, x: Tensor) -> Tensor:
        with g.local_scope():
            g.nodes[names[step][0]].data["x"] = x
            g.update_all(fn.copy_u("x", "m"), fn.mean("m", "h"), etype=names[step])
            return g.nodes[names[step][2]].data["h"]

    return mean


def pyg_mean(graph: Graph, steps: Sequence[Step], device: str = "cpu") -> Mean:
    """``spmm`` on compressed rows, which is what message passing uses for a sparse adjacency."""
    from torch_geometric.utils import spmm

    matrices = {step: to_csr(step, graph).to(device) for step in steps}
    return lambda step, x: spmm(matrices[step], x, reduce="mean")


def to_csr(step: Step, graph: Graph) -> Tensor:
    """A step as PyG's ``adj_t``."""
    m = step.matrix(graph)
    parts = m.indptr.astype(np.int64), m.indices.astype(np.int64), np.ones_like(m.data)
    return torch.sparse_csr_tensor(*map(torch.from_numpy, parts), m.shape)


def propagate(
    mean: Mean, paths: Sequence[MetaPath], features: Mapping[str, Tensor]
) -> list[Tensor]:
    """Each path's channel."""
    done: dict[tuple[Step, ...], Tensor] = {}

    def along(steps: tuple[Step, ...], end: str) -> Tensor:
        if steps and steps not in done:
            done[steps] = mean(steps[0], along(steps[1:], end))
        return done[steps] if steps else features[end]

    channels = {}
    for path in sorted(paths, key=lambda path: path.steps[::-1]):
        done = {ending: x for ending, x in done.items() if path.steps[-len(ending) :] == ending}
        channels[path] = along(path.steps, path.end)
    return [channels[path] for path in paths]
