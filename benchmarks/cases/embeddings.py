"""Each embedding beside PyG's, to the same quality.

Quality is the validation accuracy of a logistic regression on the classified type's vectors. The
bar is a point below ours with its defaults. A peer trains until it is there, or for five times as
long. Ours is timed with its defaults, and with the fewest epochs that reach the bar.
"""

import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache, partial

import numpy as np
import torch
from sklearn.decomposition import TruncatedSVD
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import scale
from torch_geometric.data import Data
from torch_geometric.nn import ComplEx, MetaPath2Vec
from torch_geometric.transforms import SVDFeatureReduction

import hetero_experts as hx
from benchmarks.meter import Meter
from benchmarks.race import OURS, Case, Outcome
from hetero_experts.config import EmbeddingSettings
from hetero_experts.data.metapaths.paths import symmetric_paths
from hetero_experts.data.tasks.dataset import Dataset
from hetero_experts.learning.embeddings import METHODS
from hetero_experts.learning.embeddings.numbering import count_nodes, first_numbers, list_edges

DIM, BUDGET, MARGIN = 64, 5, 0.01
Epochs = Iterator[torch.Tensor]


def cases() -> Iterator[Case]:
    """This group."""
    # Each learning rate is the best of 0.01, 0.03 and 0.1 by that quality, on `aminer`.
    peers = {
        "complex": ("ComplEx", partial(pyg_complex, rate=0.01)),
        "line": ("LINE", partial(pyg_walks, length=1, context=2, rate=0.01)),
        "metapath2vec": ("metapath2vec", partial(pyg_walks, length=15, context=6, rate=0.1)),
    }
    for name in ("acm", "dblp"):
        data = hx.load_dataset(name)
        attributes = data.graph.attributes[data.node_type]
        x = torch.from_numpy(attributes.toarray())
        runs = {
            OURS: partial(embed, data.graph, data.node_type, "svd"),
            "scikit-learn": partial(TruncatedSVD(DIM).fit_transform, attributes),
            "PyG": lambda x=x: SVDFeatureReduction(DIM)(Data(x=x)).x.numpy(),
        }
        yield Case("SVD of attributes", f"`{name}`", runs, partial(quality, data))
        for method, (title, peer) in peers.items():
            yield from to_same_quality(title, name, data, method, peer)


def embed(graph: hx.Graph, node_type: str, method: str, epochs: int | None = None) -> np.ndarray:
    """Ours."""
    settings = EmbeddingSettings(method=method, embedding_dim=DIM, embedding_epochs=epochs)
    return METHODS[method](graph, [node_type], settings)[node_type].encode(graph)


def quality(data: Dataset, vectors: np.ndarray) -> float:
    """Of the classified type's vectors."""
    x, parts = scale(vectors), [data.labels(part) for part in ("train", "validation")]
    train, validation = ((x[data.graph.rows(data.node_type, y.index)], y) for y in parts)
    return LogisticRegression(max_iter=200).fit(*train).score(*validation)


def to_same_quality(
    title: str, name: str, data: Dataset, method: str, peer: Callable[[hx.Graph, str], Epochs]
) -> Iterator[Case]:
    """Only the peer's training is timed, and not the checks between its epochs."""
    graph, bar = replace(data.graph, attributes={}), {}

    def ours() -> Outcome:
        started = time.perf_counter()
        vectors = embed(graph, data.node_type, method)
        bar.update(seconds=time.perf_counter() - started, quality=quality(data, vectors) - MARGIN)
        return Outcome(vectors, bar["seconds"])

    def ours_briefly() -> Outcome:
        for epochs in (1, 2, 3, 5, 8, 12, None):
            meter = Meter()
            vectors, seconds = embed(graph, data.node_type, method, epochs), meter.seconds
            if quality(data, vectors) >= bar["quality"]:
                break
        return Outcome(vectors, seconds)

    @cache
    def theirs() -> Outcome:
        torch.manual_seed(0)
        meter = Meter()
        seconds, started = 0.0, time.perf_counter()
        for vectors in peer(graph, data.node_type):
            seconds += time.perf_counter() - started
            if (
                quality(data, vectors.numpy()) >= bar["quality"]
                or seconds > BUDGET * bar["seconds"]
            ):
                break
            started = time.perf_counter()
        return Outcome(vectors.numpy(), seconds, meter.rise)

    for length, run in {"default epochs": ours, "fewest epochs": ours_briefly}.items():
        runs = {OURS: run, "PyG": theirs}
        yield Case(title, f"`{name}`, {length}", runs, partial(quality, data), once=True)


def pyg_complex(graph: hx.Graph, node_type: str, rate: float) -> Epochs:
    """With as many real numbers for each node. Its dense step is the faster one at this size."""
    edges, first = list_edges(graph), first_numbers(graph)[node_type]
    model = ComplEx(count_nodes(graph), len(graph.edges), DIM // 2)
    heads, tails = torch.from_numpy(edges.ends).long().T
    relations = torch.from_numpy(edges.relations).long()
    loader = model.loader(heads, relations, tails, batch_size=4096, shuffle=True)
    optimiser = torch.optim.Adam(model.parameters(), rate, fused=True)
    while True:
        _epoch(model, loader, optimiser)
        both = torch.cat([model.node_emb.weight.data, model.node_emb_im.weight.data], 1)
        yield both[first : first + len(graph.ids[node_type])]


def pyg_walks(graph: hx.Graph, node_type: str, length: int, context: int, rate: float) -> Epochs:
    """``MetaPath2Vec`` along all symmetric paths in turn. With pairs alone it is LINE's model."""
    data = graph.to_pyg(add_reverses=True)
    steps = [step for path in symmetric_paths(graph, node_type) for step in path.steps]
    path = [(s.start, "rev_" * s.backwards + s.relation.name, s.end) for s in steps]
    counts = {name: len(ids) for name, ids in graph.ids.items()}
    model = MetaPath2Vec(
        data.edge_index_dict, DIM, path, max(length, len(path)), context, 1, 5, counts, sparse=True
    )
    loader = model.loader(batch_size=128, shuffle=True)
    optimiser = torch.optim.SparseAdam(list(model.parameters()), rate)
    while True:
        _epoch(model, loader, optimiser)
        yield model(node_type).data


def _epoch(model: torch.nn.Module, loader: Iterator, optimiser: torch.optim.Optimizer) -> None:
    for batch in loader:
        optimiser.zero_grad()
        model.loss(*batch).backward()
        optimiser.step()
