"""The conventional router that HOPE's prototypes are compared with (Table 3)."""

import torch
from torch import Tensor, nn

from hetero_experts.nn.heads.mixture import MixtureHead

_BALANCE_WEIGHT = 0.5


class TopTwoHead(MixtureHead):
    """HOPE's experts behind an MLP that sends each node to two, with a load-balancing loss."""

    def __init__(
        self, num_views: int, dim: int, out_dim: int, *, dropout: float, shared: bool = True
    ) -> None:
        super().__init__(num_views, dim, dropout=dropout, shared=shared)
        self.router = nn.Sequential(
            nn.Linear(num_views * dim, dim), nn.PReLU(), nn.Linear(dim, num_views)
        )
        self.fusion = nn.Linear((1 + shared) * dim, out_dim)
        self._imbalance = torch.zeros(())

    def gates(self, views: Tensor) -> Tensor:
        """The router's probabilities, kept for each node's two likeliest experts."""
        probabilities = self.router(views.flatten(1)).softmax(1)
        chosen = probabilities.topk(min(2, views.shape[1]), dim=1).indices
        selected = torch.zeros_like(probabilities).scatter(1, chosen, 1)
        if self.training:
            load = selected.mean(0) / chosen.shape[1]
            self._imbalance = views.shape[1] * load @ probabilities.mean(0)
        return probabilities * selected

    def penalty(self) -> Tensor:
        """The Switch Transformer's balance loss on the last training batch; 1 at even load."""
        return _BALANCE_WEIGHT * self._imbalance
