"""Dropout that draws four decisions from each random number."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

_LEVELS = 2**16


class Dropout(nn.Dropout):
    """torch's dropout, whose one draw per value is a quarter of a small network's CPU time."""

    def forward(self, input: Tensor) -> Tensor:
        if not (self.training and input.is_cpu and 0 < self.p < 1):
            return F.dropout(input, self.p, self.training)
        words = torch.empty(-(-input.numel() // 4), dtype=torch.int64).random_(-(2**63), None)
        levels = words.view(torch.int16)[: input.numel()].view(input.shape)
        dropped = min(round(self.p * _LEVELS), _LEVELS - 1)
        kept = torch.ge(levels, dropped - _LEVELS // 2, out=torch.empty_like(levels))
        return input * kept.to(input.dtype).mul_(_LEVELS / (_LEVELS - dropped))
