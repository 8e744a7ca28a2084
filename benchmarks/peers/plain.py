"""The precomputed networks in plain float32 torch: stock layers, and a loop over the experts."""

import copy

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from hetero_experts.config import HopeSettings
from hetero_experts.learning.hope.network import Network
from hetero_experts.nn import HopeHead


class LoopedExperts(nn.ModuleList):
    """Each expert takes the rows that are routed to it."""

    def __init__(self, twin: nn.Module) -> None:
        super().__init__()
        for values in zip(*twin.parameters(), strict=True):
            dim = len(values[0])
            layers = nn.LayerNorm(dim), nn.Linear(dim, dim), nn.PReLU(), nn.Dropout(twin.dropout.p)
            self.append(nn.Sequential(*layers))
            for parameter, value in zip(self[-1].parameters(), values, strict=True):
                parameter.data = value.data.clone()

    def forward(self, views: Tensor, gates: Tensor) -> Tensor:
        total = torch.zeros_like(views[:, 0])
        for expert, view, gate in zip(self, views.unbind(1), gates.T, strict=True):
            (rows,) = gate.nonzero(as_tuple=True)
            total.index_add_(0, rows, gate[rows, None] * expert(view[rows]))
        return total


class _PlainHopeHead(HopeHead):
    def scores(self, views: Tensor) -> Tensor:
        return (F.normalize(views, dim=-1) * F.normalize(self.prototypes)).sum(-1)


def plain(network: Network) -> Network:
    """A copy with the same weights, in which every tuned part is replaced by its stock form."""
    network = copy.deepcopy(network)
    network.head.experts = LoopedExperts(network.head.experts)
    network.head.__class__ = _PlainHopeHead
    for module in network.modules():
        for stock in (nn.Dropout, nn.PReLU):
            if isinstance(module, stock):
                module.__class__ = stock
    return network


def fit(
    network: Network, x: Tensor, rows: Tensor, y: Tensor, held_out: Tensor, settings: HopeSettings
) -> Network:
    """Train on ``x[rows]`` with our optimiser and averaging. Each epoch predicts ``held_out``."""
    network.fit_scaler(x[rows[:8192]], standardise=True)
    average = torch.optim.swa_utils.get_ema_multi_avg_fn(settings.averaging)
    averaged = copy.deepcopy(network).eval()
    optimiser = torch.optim.AdamW(
        network.parameters(), settings.learning_rate, weight_decay=0, fused=True
    )
    means, parameters = list(averaged.parameters()), list(network.parameters())
    for _ in range(settings.epochs):
        for batch in torch.randperm(len(rows)).split(settings.batch_size):
            logits = network(x[rows[batch]])
            loss = F.cross_entropy(logits, y[batch], label_smoothing=settings.label_smoothing)
            optimiser.zero_grad()
            (loss + network.head.penalty()).backward()
            optimiser.step()
            average(means, parameters, None)
        averaged.head.cutoffs.copy_(network.head.cutoffs)
        predict(averaged, x[held_out])
    return averaged


@torch.no_grad()
def predict(network: Network, x: Tensor) -> np.ndarray:
    """Every row's probabilities, in batches."""
    return torch.cat([network(batch).softmax(1) for batch in x.split(2048)]).cpu().numpy()
