"""HOPE's two pathways, apart from the rule that routes nodes to experts."""

import math
from abc import ABC, abstractmethod

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from hetero_experts.nn.heads.base import Head
from hetero_experts.nn.heads.plain import dense_block

# Few distinct shapes let compiled kernels be reused.
_SLOT_STEP = 8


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
        self.experts = nn.ModuleList(
            nn.Sequential(nn.LayerNorm(dim), *dense_block(dim, dim, dropout))
            for _ in range(num_views)
        )

    @abstractmethod
    def gates(self, views: Tensor) -> Tensor:
        """``[batch, views]``, zero wherever a node does not reach an expert."""

    def forward(self, views: Tensor) -> Tensor:
        """``[batch, views, dim] -> [batch, out_dim]``: equations 2, 3, 7 and 8."""
        shared = [] if self.shared is None else [self.shared(views.flatten(1))]
        return self.fusion(torch.cat([*shared, self._dynamic(views, self.gates(views))], dim=1))

    def _dynamic(self, views: Tensor, gates: Tensor) -> Tensor:
        """Equation 7. Each expert's routed rows fill its slots, and all experts run as one."""
        batch, num_views, dim = views.shape
        routed = gates.T > 0
        expert_of, node_of = routed.nonzero(as_tuple=True)
        pairs = node_of * num_views + expert_of
        places = routed.cumsum(1)
        slots = _SLOT_STEP * math.ceil(int(routed.sum(1).max()) / _SLOT_STEP)
        filled = expert_of * slots + places[expert_of, node_of] - 1
        sources = pairs.new_zeros(num_views * slots).index_copy_(0, filled, pairs)
        inputs = views.flatten(0, 1).index_select(0, sources).view(num_views, slots, dim)

        each = zip(*(expert.parameters() for expert in self.experts), strict=True)
        gain, shift, weight, bias, slope = map(torch.stack, each)
        normed = torch.addcmul(shift[:, None], F.layer_norm(inputs, [dim]), gain[:, None])
        mapped = (
            torch.baddbmm(bias[:, None], normed, weight.mT).flatten(0, 1).index_select(0, filled)
        )
        activated = torch.addcmul(mapped.relu(), slope[expert_of], mapped.clamp(max=0))
        dropout = self.experts[0].get_submodule("3")
        weighted = gates.flatten().index_select(0, pairs)[:, None] * dropout(activated)
        return weighted.new_zeros(batch, dim).index_add(0, node_of, weighted)
