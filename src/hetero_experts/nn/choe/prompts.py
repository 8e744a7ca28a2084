"""Prompt-based semantic fusion and the linear classifier (equations 19 to 21)."""

import torch
from torch import Tensor, nn


class PromptFusion(nn.Module):
    """The prompts and classifiers of many independent trials, side by side.

    Args:
        summaries: Equation 19, each view's mean over all nodes, ``[views, dim]``.
        num_trials: How many trials there are.
        num_classes: The width of each trial's classifier.
    """

    summaries: Tensor

    def __init__(self, summaries: Tensor, num_trials: int, num_classes: int) -> None:
        super().__init__()
        num_views, dim = summaries.shape
        self.register_buffer("summaries", summaries)
        self.prompts = nn.Parameter(summaries.new_zeros(num_trials, num_views, dim))
        self.weight = nn.Parameter(summaries.new_zeros(num_trials, dim, num_classes))
        self.bias = nn.Parameter(summaries.new_zeros(num_trials, 1, num_classes))

    def view_weights(self) -> Tensor:
        """Equation 20: ``β``, as ``[trials, views]``."""
        return (self.summaries * self.prompts).sum(-1).softmax(-1)

    def forward(self, views: Tensor) -> Tensor:
        """Equation 21 on each trial's own nodes.

        ``[trials, nodes, views, dim] -> [trials, nodes, classes]``.
        """
        fused = (self.view_weights()[:, None, :, None] * views).sum(2)
        return torch.baddbmm(self.bias, fused, self.weight)

    def terms(self, views: Tensor, trials: slice) -> Tensor:
        """What each view adds to some trials' logits.

        ``[nodes, views, dim] -> [trials, nodes, views, classes]``.
        """
        mapped = torch.einsum("nvd,tdc->tnvc", views, self.weight[trials])
        return self.view_weights()[trials, None, :, None] * mapped

    def logits(self, views: Tensor, trials: slice) -> Tensor:
        """Equation 21 on nodes that the trials share.

        ``[nodes, views, dim] -> [trials, nodes, classes]``.
        """
        return self.terms(views, trials).sum(2) + self.bias[trials]
