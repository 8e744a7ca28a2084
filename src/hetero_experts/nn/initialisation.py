"""Starting weights."""

import torch
from torch import nn


def glorot(*shape: int, gain: float = 1.0) -> nn.Parameter:
    """One ``[out_dim, in_dim]`` weight or a stack of them, each drawn as by Glorot and Bengio."""
    bound = gain * (6 / sum(shape[-2:])) ** 0.5
    return nn.Parameter(torch.empty(shape).uniform_(-bound, bound))
