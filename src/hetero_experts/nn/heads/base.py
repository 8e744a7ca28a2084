"""What the training loop asks of every head."""

import torch
from torch import Tensor, nn


class Head(nn.Module):
    """Maps ``[batch, views, dim]`` to ``[batch, out_dim]``."""

    routes = False
    """Whether it has anything for :meth:`freeze_routing` to fix."""

    def penalty(self) -> Tensor:
        """The head's own term of the training loss."""
        return torch.zeros(())

    def freeze_routing(self, views: Tensor) -> None:
        """Fix, from the training nodes' views, whatever depended on the batch while training."""
