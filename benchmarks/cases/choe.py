"""CHoE: a pre-training epoch of the paper's experts, and the tuning of many trials.

An epoch is masking, edge dropping, both passes and Adam's step. All sides train the same model from
the same weights, and must give the same losses. Features are random: their values change no work.
"""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial

import torch
from torch import Tensor

import hetero_experts as hx
from benchmarks.peers.attention import DglAttention, PygAttention, StockGraph
from benchmarks.race import OURS, Case
from hetero_experts.config import ViewSettings
from hetero_experts.data.metapaths.views import build_views, plan_views
from hetero_experts.data.tasks.dataset import Dataset
from hetero_experts.data.tasks.shots import draw_shots
from hetero_experts.learning.choe.experts import prepare_views, to_neighbourhoods
from hetero_experts.learning.choe.prompt_tuning import tune_prompts
from hetero_experts.learning.choe.routing import fit_router
from hetero_experts.nn.attention import GraphAttention
from hetero_experts.nn.choe.autoencoder import MaskedAutoencoder
from hetero_experts.nn.choe.experts import LayerFactory

FEATURE_DIM = 128
MASK_RATE = 0.5


def cases() -> Iterator[Case]:
    """This group. PyG keeps 1 kB for each edge and layer, too much for the dense graphs."""
    for name in ("acm", "dblp", "aminer", "freebase"):
        peers = {"DGL": DglAttention} | ({} if name in ("acm", "dblp") else {"PyG": PygAttention})
        yield pretraining_epoch(f"`{name}`", hx.load_dataset(name), peers)
    source = hx.load_dataset("acm")
    for experts in ("diffusion", "attention"):
        pool = hx.ExpertPool(experts=experts, epochs=2).fit(source.graph, source.node_type)
        yield trials(pool, "`dblp`", hx.load_dataset("dblp"))
        yield trials(pool, "`papers` / 30", hx.generate("papers", 1 / 30))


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
        ).to(features.device)
        self.optimiser = torch.optim.Adam(self.model.parameters(), fused=True)
        self.generator = torch.Generator().manual_seed(0)
        self.views, self.features = views, features

    def loss(self, hidden: Sequence[Tensor], thinned: Sequence) -> Tensor:
        """Return the total loss, then each task's on each view, under the given masks."""
        with torch.no_grad():
            loss = self.model.loss(self.views, self.features, hidden, thinned)
        return torch.cat([loss.total[None], loss.features.losses, loss.edges.losses])

    def epoch(self) -> float:
        """Train for one epoch, and return its loss."""
        self.optimiser.zero_grad()
        loss = self.model(self.views, self.features, self.generator).total
        loss.backward()
        self.optimiser.step()
        return loss.item()


def pretraining_epoch(
    name: str, data: Dataset, peers: Mapping[str, LayerFactory], device: str = "cpu"
) -> Case:
    """128 features, width 256, 4 heads, 2 + 1 layers, both masks 0.5 and the full edge loss."""
    plan = plan_views(data.graph, data.node_type, (), ViewSettings())
    views = to_neighbourhoods(build_views(data.graph, plan), torch.device(device))
    generator = torch.Generator().manual_seed(0)
    features = torch.randn(views[0].num_nodes, FEATURE_DIM, generator=generator).to(device)
    hidden = [torch.rand(len(features), device=device) < MASK_RATE for _ in views]
    thinned = [view.drop_edges(MASK_RATE, generator) for view in views]
    trainers = {OURS: Trainer(GraphAttention, views, features)}
    for peer, layer in peers.items():
        trainers[peer] = Trainer(layer, [StockGraph.of(v, device) for v in views], features)
        theirs = trainers[peer].loss(hidden, [StockGraph.of(v, device) for v in thinned])
        torch.testing.assert_close(trainers[OURS].loss(hidden, thinned), theirs, atol=1e-4, rtol=0)
    return Case("CHoE, pre-training epoch", name, {k: each.epoch for k, each in trainers.items()})


def trials(pool: hx.ExpertPool, name: str, data: Dataset) -> Case:
    """The training stage and every trial's predictions, for 100 trials and for one."""
    graph, settings = data.graph, pool.settings
    state = hx.FewShotClassifier(pool).fit(graph, data.node_type, data.labels("train")[:25]).state
    views = prepare_views(graph, state.plan, settings.pretraining.experts)
    banks = state.diffusion.banks(graph, views, state.encoder.encode(graph))

    def run(count: int) -> None:
        shots = draw_shots(graph, data.task, 5, count, seed=1)
        router, routed = fit_router(pool.state.pool, views, banks, settings.routing, "cpu")
        list(
            tune_prompts(router, routed, shots, settings.choe, "cpu").probabilities_by_trial(routed)
        )

    runs = {OURS: partial(run, 100), "one trial": partial(run, 1)}
    return Case(f"CHoE, 100 trials, {settings.pretraining.experts}", name, runs)
