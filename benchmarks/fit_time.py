"""Time a whole default fit beside SeHGNN at its published settings, in float32.

    python benchmarks/fit_time.py [--epochs 5] [hgb_dblp hgb_acm hgb_imdb]

The fit is everything from the graph to the trained model. SeHGNN is this project's own network at
the published sizes: raw attributes, width 512, one batch, and no terms on ACM. Only its training
steps are timed, without propagation or validation, and they are extrapolated to 200 epochs.
"""

import argparse
import statistics
import time
from dataclasses import replace

import numpy as np
import torch
from torch.nn import functional as F

import hetero_experts as hx
from hetero_experts.config import ChannelSettings
from hetero_experts.data.channels.plan import plan_channels
from hetero_experts.data.channels.propagation import (
    build_operators,
    propagate_features,
    propagate_labels,
)
from hetero_experts.data.tasks.dataset import Dataset
from hetero_experts.data.tasks.targets import encode_labels

# Each graph's feature hops, input dropout and the node type that is left out.
PUBLISHED = {"hgb_dblp": (2, 0.5, ""), "hgb_acm": (4, 0.5, "term"), "hgb_imdb": (4, 0.0, "")}
WIDTH, EPOCHS = 512, 200


def published_epoch(data: Dataset, name: str, epochs: int) -> float:
    """The median seconds of SeHGNN's training step."""
    hops, input_dropout, unused = PUBLISHED[name]
    edges = {key: value for key, value in data.graph.edges.items() if unused not in key[::2]}
    graph = replace(data.graph, edges=edges)
    plan = plan_channels(graph, [data.node_type], (), ChannelSettings(hops=hops, max_channels=999))
    features = {
        each: graph.attributes[each].toarray()
        if each in graph.attributes
        else np.eye(len(graph.ids[each]), dtype=np.float32)
        for each in plan.feature_types
    }
    operators = build_operators(graph, plan)
    targets = encode_labels(graph, data.node_type, data.labels("train"))
    kinds = (
        propagate_features(plan, operators, features),
        propagate_labels(plan, operators, targets),
    )
    channels = [torch.from_numpy(each[targets.rows]) for kind in kinds for each in kind.values()]

    widths = [each.shape[1] for each in channels]
    backbone = hx.nn.SeHGNN(widths, WIDTH, dropout=0.5, input_dropout=input_dropout)
    layers = torch.nn.Linear(len(widths) * WIDTH, WIDTH), torch.nn.PReLU()
    output = torch.nn.Linear(WIDTH, len(targets.classes))
    model = torch.nn.Sequential(backbone, torch.nn.Flatten(), *layers, output)
    optimiser, truth = torch.optim.Adam(model.parameters()), torch.tensor(1.0 * targets.indicators)
    seconds = []
    for _ in range(epochs):
        started = time.perf_counter()
        optimiser.zero_grad()
        F.cross_entropy(model(channels), truth.float()).backward()
        optimiser.step()
        seconds.append(time.perf_counter() - started)
    return statistics.median(seconds)


def default_fit(data: Dataset, seed: int) -> float:
    """The seconds of ``NodeClassifier().fit``."""
    labels, started = (data.labels("train"), data.labels("validation")), time.perf_counter()
    hx.NodeClassifier(seed=seed).fit(data.graph, data.node_type, *labels)
    return time.perf_counter() - started


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("datasets", nargs="*", default=list(PUBLISHED))
    parser.add_argument("--epochs", type=int, default=5)
    arguments = parser.parse_args()
    print("| Graph | Default fit (s) | SeHGNN epoch (s) | 200 epochs (s) | Ratio |")
    print("|---|--:|--:|--:|--:|")
    for name in arguments.datasets:
        data = hx.load_dataset(name)
        epoch = published_epoch(data, name, arguments.epochs)
        fit = statistics.mean(default_fit(data, seed) for seed in (1, 2, 3))
        whole = EPOCHS * epoch
        print(f"| `{name}` | {fit:.1f} | {epoch:.2f} | {whole:.0f} | {whole / fit:.0f} |")
