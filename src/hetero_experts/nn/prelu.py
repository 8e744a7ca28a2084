"""PReLU with one slope, on kernels that a CPU runs vectorised."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.autograd.function import once_differentiable
from torch.nn import functional as F


class PReLU(nn.PReLU):
    """torch's PReLU, whose backward pass is a sixth of a small network's CPU time."""

    def forward(self, input: Tensor) -> Tensor:
        if not input.is_cpu:
            return F.prelu(input, self.weight.to(input.dtype))
        return _PReLU.apply(input, self.weight)


class _PReLU(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, slope: Tensor) -> Tensor:
        ctx.save_for_backward(x, slope)
        return F.leaky_relu(x, slope.item())

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, Tensor]:
        x, slope = ctx.saved_tensors
        by_slope = x.clamp(max=0).mul_(grad).sum().to(slope).view_as(slope)
        return torch.ops.aten.leaky_relu_backward(grad, x, slope.item(), False), by_slope
