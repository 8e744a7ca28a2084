"""HOPE's dynamic experts, which run as one batched product."""

import math
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from hetero_experts.nn.dropout import Dropout

# Few distinct shapes let compiled kernels be reused.
_SLOT_STEP = 8
# Up to format version 2, each expert was a sequence of modules.
_FORMER_NAMES = {
    "gain": "0.weight",
    "shift": "0.bias",
    "weight": "1.weight",
    "bias": "1.bias",
    "slope": "2.weight",
}


class DynamicExperts(nn.Module):
    """For each view, layer normalisation, a linear map, PReLU and dropout."""

    def __init__(self, num_views: int, dim: int, dropout: float) -> None:
        super().__init__()
        maps = [nn.Linear(dim, dim) for _ in range(num_views)]
        self.gain = nn.Parameter(torch.ones(num_views, dim))
        self.shift = nn.Parameter(torch.zeros(num_views, dim))
        self.weight = nn.Parameter(torch.stack([each.weight.data for each in maps]))
        self.bias = nn.Parameter(torch.stack([each.bias.data for each in maps]))
        self.slope = nn.Parameter(torch.full((num_views, 1), 0.25))
        self.dropout = Dropout(dropout)
        self.register_load_state_dict_pre_hook(_stack_stored_experts)

    def forward(self, views: Tensor, gates: Tensor) -> Tensor:
        """Equation 7, ``[batch, dim]``. Each expert has as many slots as the busiest has rows."""
        batch, num_views, dim = views.shape
        routed = gates.T > 0
        expert_of, node_of = routed.nonzero(as_tuple=True)
        pairs = node_of * num_views + expert_of
        slots = _SLOT_STEP * math.ceil(int(routed.sum(1).max()) / _SLOT_STEP)
        filled = expert_of * slots + routed.cumsum(1)[expert_of, node_of] - 1
        sources = pairs.new_zeros(num_views * slots).index_copy_(0, filled, pairs)
        inputs = views.flatten(0, 1).index_select(0, sources).view(num_views, slots, dim)

        normed = torch.addcmul(self.shift[:, None], F.layer_norm(inputs, [dim]), self.gain[:, None])
        mapped = torch.baddbmm(self.bias[:, None], normed, self.weight.mT)
        mapped = mapped.flatten(0, 1).index_select(0, filled).to(self.slope.dtype)
        activated = mapped.relu().lerp(mapped, self.slope.index_select(0, expert_of))
        weighted = gates.flatten().index_select(0, pairs)[:, None] * self.dropout(activated)
        return weighted.new_zeros(batch, dim).index_add(0, node_of, weighted)


def _stack_stored_experts(module: Any, state: dict[str, Tensor], prefix: str, *_: Any) -> None:
    for name, former in _FORMER_NAMES.items():
        keys = [f"{prefix}{expert}.{former}" for expert in range(len(module.gain))]
        if keys[0] in state:
            state[prefix + name] = torch.stack([state.pop(key) for key in keys])
