"""The heads that HOPE is compared with."""

from torch import Tensor, nn

from hetero_experts.nn.dropout import Dropout
from hetero_experts.nn.heads.base import Head
from hetero_experts.nn.prelu import PReLU


class LinearHead(Head):
    """One linear map of the concatenated views: the bottleneck that HOPE sets out to remove."""

    def __init__(self, num_views: int, dim: int, out_dim: int) -> None:
        super().__init__()
        self.output = nn.Linear(num_views * dim, out_dim)

    def forward(self, views: Tensor) -> Tensor:
        return self.output(views.flatten(1))


class MlpHead(Head):
    """Two hidden layers, as wide as ``num_parameters`` allows.

    Given HOPE's parameter count, it tells a gain by routing from a gain by mere capacity.
    """

    def __init__(
        self, num_views: int, dim: int, out_dim: int, *, num_parameters: int, dropout: float
    ) -> None:
        super().__init__()
        # Each unit of the first layer costs its inputs, a bias and its links to the second.
        fixed = dim + (dim + 1) * out_dim + 2
        width = max(1, round((num_parameters - fixed) / (num_views * dim + 1 + dim)))
        self.layers = nn.Sequential(
            *dense_block(num_views * dim, width, dropout),
            *dense_block(width, dim, dropout),
            nn.Linear(dim, out_dim),
        )

    def forward(self, views: Tensor) -> Tensor:
        return self.layers(views.flatten(1))


def dense_block(in_dim: int, out_dim: int, dropout: float) -> nn.Sequential:
    """A linear map, PReLU and dropout."""
    return nn.Sequential(nn.Linear(in_dim, out_dim), PReLU(), Dropout(dropout))
