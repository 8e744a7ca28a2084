"""Ingestion, meta-path graphs and propagation."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import dgl
import numpy as np
import pandas as pd
import torch
import yaml
from torch_geometric.data import HeteroData
from torch_geometric.transforms import AddMetaPaths

import hetero_experts as hx
from benchmarks.cases import node_tasks
from benchmarks.files import write_tables
from benchmarks.peers.propagation import dgl_mean, propagate, pyg_mean
from benchmarks.race import OURS, Case
from hetero_experts.config import ChannelSettings, ViewSettings
from hetero_experts.data.channels.plan import plan_channels
from hetero_experts.data.channels.propagation import build_operators, propagate_features
from hetero_experts.data.metapaths.views import build_views, plan_views
from hetero_experts.data.tasks.dataset import Dataset


def cases() -> Iterator[Case]:
    """This group."""
    for name, scale in {"40,000 edges": 0.01, "2 million edges": 0.5}.items():
        with TemporaryDirectory() as folder:
            path = write_tables(hx.generate("papers", scale), Path(folder), "csv")
            runs = {OURS: hx.load_dataset, "pandas and PyG": read_with_pandas}
            yield Case("Reading CSV", name, {k: partial(run, path) for k, run in runs.items()})
    yield from (meta_paths(name) for name in ("aminer", "dblp"))
    yield from (propagation(name, data) for name, data, _ in node_tasks())


def read_with_pandas(path: Path) -> HeteroData:
    """PyG's recipe for CSV files, with vectorised look-ups in place of its dictionaries."""
    spec, data = yaml.safe_load(path.read_text()), HeteroData()
    ((target, listed),) = spec["nodes"].items()
    nodes = pd.read_csv(path.parent / listed["file"], engine="pyarrow", index_col="id")
    data[target].y = torch.tensor(nodes["label"].factorize()[0])
    for entry in spec["edges"]:
        table = pd.read_csv(path.parent / entry["file"], engine="pyarrow")
        ends = np.stack([nodes.index.get_indexer(table["a"]), table["b"].factorize()[0]])
        data[target, entry["name"], entry["target"]["type"]].edge_index = torch.from_numpy(ends)
    return data


def meta_paths(name: str) -> Case:
    """Multiply out CHoE's views."""
    data = hx.load_dataset(name)
    graph, plan = data.graph, plan_views(data.graph, data.node_type, (), ViewSettings())
    g, pyg = graph.to_dgl(add_reverses=True), graph.to_pyg(add_reverses=True)
    paths = [
        [
            (step.start, "rev_" * step.backwards + step.relation.name, step.end)
            for step in path.steps
        ]
        for path in plan.paths
    ]
    runs = {
        OURS: lambda: build_views(graph, plan),
        "DGL": lambda: [dgl.metapath_reachable_graph(g, path) for path in paths],
        "PyG": lambda: AddMetaPaths(paths)(pyg),
    }
    return Case("Meta-path graphs", f"`{name}`", runs)


def propagation(name: str, data: Dataset) -> Case:
    """The default paths, on 64 features. The peers are checked against our result."""
    graph, rng = data.graph, np.random.default_rng(0)
    plan = plan_channels(graph, [data.node_type], (), ChannelSettings())
    features = {k: rng.random((len(ids), 64), dtype=np.float32) for k, ids in graph.ids.items()}
    tensors = {key: torch.from_numpy(array) for key, array in features.items()}
    runs = {OURS: partial(propagate_features, plan, build_operators(graph, plan), features)}
    for peer, build in {"DGL": dgl_mean, "PyG": pyg_mean}.items():
        runs[peer] = partial(propagate, build(graph, plan.steps), plan.feature_paths, tensors)
        np.testing.assert_allclose(runs[peer]()[-1], [*runs[OURS]().values()][-1], atol=1e-4)
    return Case("Propagation", name, runs)
