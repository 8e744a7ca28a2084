"""HOPE's two pathways, apart from the rule that routes nodes to experts."""

from abc import ABC, abstractmethod

import torch
from torch import Tensor, nn

from hetero_experts.nn.heads.base import Head
from hetero_experts.nn.heads.experts import DynamicExperts
from hetero_experts.nn.heads.plain import dense_block


class MixtureHead(Head, ABC):
    """A shared expert over all views, plus one sparsely used expert for each view.

    Args:
        num_views: ``M``, the number of views and of dynamic experts.
        dim: ``d``, the width of a view.
        dropout: Applied inside both pathways.
        shared: Whether there is a shared pathway.
    """

    fusion: nn.Linear

    def __init__(self, num_views: int, dim: int, *, dropout: float, shared: bool) -> None:
        super().__init__()
        self.shared = dense_block(num_views * dim, dim, dropout) if shared else None
        self.experts = DynamicExperts(num_views, dim, dropout)

    @abstractmethod
    def gates(self, views: Tensor) -> Tensor:
        """``[batch, views]``, zero wherever a node does not reach an expert."""

    def forward(self, views: Tensor) -> Tensor:
        """``[batch, views, dim] -> [batch, out_dim]``: equations 2, 3, 7 and 8."""
        shared = [] if self.shared is None else [self.shared(views.flatten(1))]
        return self.fusion(torch.cat([*shared, self.experts(views, self.gates(views))], dim=1))
