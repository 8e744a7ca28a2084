"""Time a whole CHoE pre-training epoch on the tuned routes and on stock DGL ``GATConv``.

    python benchmarks/pretraining_epoch.py [--epochs 5] [acm dblp aminer freebase]

Both sides train the same model from the same weights, taking turns epoch by epoch. An epoch is
masking, edge dropping, the forward and backward passes and Adam's step. The features are random,
since their values do not change the work.
"""

import argparse
import statistics
import time
from collections.abc import Sequence

import torch
from stock_dgl import StockAttention, StockGraph
from torch import Tensor

from hetero_experts import load_dataset
from hetero_experts.config import ViewSettings
from hetero_experts.data.views import build_views, plan_views
from hetero_experts.learning.experts import to_neighbourhoods
from hetero_experts.nn.attention import GraphAttention, Neighbourhoods
from hetero_experts.nn.choe.autoencoder import MaskedAutoencoder
from hetero_experts.nn.choe.experts import LayerFactory

DATASETS = ("acm", "dblp", "aminer", "freebase")
FEATURE_DIM = 128
MASK_RATE = 0.5


class Trainer:
    """A seeded model, its optimiser and the views that it trains on."""

    def __init__(self, layer: LayerFactory, views: Sequence, features: Tensor) -> None:
        torch.manual_seed(0)
        self.model = MaskedAutoencoder(
            len(views),
            feature_dim=FEATURE_DIM,
            hidden_dim=256,
            heads=4,
            layers=2,
            feature_mask=MASK_RATE,
            edge_mask=MASK_RATE,
            feature_exponent=2,
            edge_exponent=2,
            edge_weight=1,
            weight_floor=0,
            layer=layer,
        )
        self.optimiser = torch.optim.Adam(self.model.parameters(), fused=True)
        self.generator = torch.Generator().manual_seed(0)
        self.views, self.features = views, features

    def loss(self, hidden: Sequence[Tensor], thinned: Sequence) -> Tensor:
        """Return the total loss, then each task's on each view, under the given masks."""
        with torch.no_grad():
            loss = self.model.loss(self.views, self.features, hidden, thinned)
        return torch.cat([loss.total[None], loss.features.losses, loss.edges.losses])

    def epoch(self) -> float:
        """Train for one epoch and return the seconds that it took."""
        start = time.perf_counter()
        self.optimiser.zero_grad()
        self.model(self.views, self.features, self.generator).total.backward()
        self.optimiser.step()
        return time.perf_counter() - start


def load_views(name: str) -> list[Neighbourhoods]:
    """Return a data set's meta-path graphs."""
    dataset = load_dataset(name)
    plan = plan_views(dataset.graph, dataset.node_type, (), ViewSettings())
    return to_neighbourhoods(build_views(dataset.graph, plan))


def to_stock(view: Neighbourhoods) -> StockGraph:
    """Copy a graph's edges to DGL."""
    receivers, senders = view.aggregate(torch.eye(view.num_nodes)).nonzero(as_tuple=True)
    return StockGraph(senders, receivers, view.num_nodes)


def compare(views: Sequence[Neighbourhoods], epochs: int) -> tuple[float, float]:
    """Check that both sides agree, and return the median seconds of stock and of tuned epochs."""
    generator = torch.Generator().manual_seed(0)
    features = torch.randn(views[0].num_nodes, FEATURE_DIM, generator=generator)
    stock = Trainer(StockAttention, [to_stock(view) for view in views], features)
    tuned = Trainer(GraphAttention, views, features)

    hidden = [torch.rand(len(features), generator=generator) < MASK_RATE for _ in views]
    thinned = [view.drop_edges(MASK_RATE, generator) for view in views]
    torch.testing.assert_close(
        tuned.loss(hidden, thinned), stock.loss(hidden, [to_stock(view) for view in thinned])
    )

    _warm_up, *rounds = [(stock.epoch(), tuned.epoch()) for _ in range(1 + epochs)]
    stock_seconds, tuned_seconds = zip(*rounds, strict=True)
    return statistics.median(stock_seconds), statistics.median(tuned_seconds)


def main() -> None:
    """Print one row of a Markdown table for each data set."""
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("datasets", nargs="*", default=DATASETS, help="default: CHoE's four")
    parser.add_argument("--epochs", type=int, default=5, help="timed epochs, after one to warm up")
    arguments = parser.parse_args()
    if arguments.epochs < 1:
        parser.error("--epochs must be at least 1")
    print(f"torch {torch.__version__}, {torch.get_num_threads()} threads", end=", ")
    print(f"median of {arguments.epochs} epochs\n")
    print("| Data set | Edges | Stock DGL (s) | Tuned (s) | Ratio |\n|---|---|---|---|---|")
    for name in arguments.datasets:
        views = load_views(name)
        edges = sum(view.num_edges for view in views)
        stock, tuned = compare(views, arguments.epochs)
        row = f"| `{name}` | {edges:,} | {stock:.2f} | {tuned:.3f} | {stock / tuned:.1f}× |"
        print(row, flush=True)


if __name__ == "__main__":
    main()
