"""The graph attention layer of Veličković et al. (2018), https://arxiv.org/abs/1710.10903."""

import torch
from torch import Tensor, nn

from hetero_experts.nn.attention.base import Neighbourhoods
from hetero_experts.nn.kernels import linear


class GraphAttention(nn.Module):
    """DGL's ``GATConv`` with a bias and concatenated heads, and no dropout, residual or activation.

    Args:
        in_dim: The width of the input.
        out_dim: The width of the output, all heads together.
        heads: The number of heads, which must divide ``out_dim``.
    """

    def __init__(self, in_dim: int, out_dim: int, heads: int) -> None:
        super().__init__()
        if heads < 1 or out_dim % heads:
            raise ValueError(f"A width of {out_dim} cannot be split among {heads} heads.")
        self.weight = nn.Parameter(torch.empty(out_dim, in_dim))
        self.sender = nn.Parameter(torch.empty(heads, out_dim // heads))
        self.receiver = nn.Parameter(torch.empty(heads, out_dim // heads))
        self.bias = nn.Parameter(torch.zeros(out_dim))
        # The leading axis gives the score vectors the fans, and so the spread, of GATConv's.
        for parameter in (self.weight, self.sender[None], self.receiver[None]):
            nn.init.xavier_normal_(parameter, gain=nn.init.calculate_gain("relu"))

    def forward(self, graph: Neighbourhoods, x: Tensor) -> Tensor:
        """Map ``[num_nodes, in_dim]`` to ``[num_nodes, out_dim]``."""
        # Scores are linear in x, so they come from x directly and not from the wider values.
        per_head = self.weight.unflatten(0, self.sender.shape)
        scoring = torch.einsum("shd,hdi->shi", torch.stack([self.sender, self.receiver]), per_head)
        sender_scores, receiver_scores = linear(x, scoring.flatten(0, 1)).chunk(2, dim=1)
        values = linear(x, self.weight).unflatten(1, self.sender.shape)
        return graph.attend(sender_scores, receiver_scores, values).flatten(1) + self.bias
