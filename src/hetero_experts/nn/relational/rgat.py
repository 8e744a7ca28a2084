"""R-GAT: the attention of https://arxiv.org/abs/1710.10903, with parameters for each relation."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional as F

from hetero_experts.nn.attention.base import NEGATIVE_SLOPE
from hetero_experts.nn.initialisation import glorot
from hetero_experts.nn.kernels import take
from hetero_experts.nn.relational.edges import Edges
from hetero_experts.nn.relational.encoder import RelationalEncoder, States, Update, mapped

_HEADS = 4


class _Attention(Update):
    """Scores and messages are linear in the states, so no sender is ever mapped by ``W_rk``."""

    def __init__(self, relations: int, dim: int, last: bool) -> None:
        super().__init__(relations, dim, last)
        heads = math.gcd(dim, _HEADS)
        head_dim = dim if last else dim // heads
        self.last = last
        self.weights = glorot(relations, heads, head_dim, dim)
        self.sender = glorot(relations, heads, 1, head_dim)
        self.receiver = glorot(relations, heads, 1, head_dim)

    def score(self, senders: Sequence[States]) -> list[Tensor]:
        scoring = (self.sender @ self.weights).squeeze(2)
        return [_scores(sent, each) for sent, each in zip(senders, scoring, strict=True)]

    def forward(
        self, own: States, senders: Sequence[States], scores: list[Tensor], edges: Sequence[Edges]
    ) -> Tensor:
        if not edges:
            return self.own_term(own)
        scoring = (self.receiver @ self.weights).flatten(0, 2)
        own_scores = _scores(own, scoring).chunk(len(edges))
        total = self.own_term(own)
        for weight, sent, sent_score, own_score, along in zip(
            self.weights, senders, scores, own_scores, edges, strict=True
        ):
            logits = take(sent_score, along.senders).add_(take(own_score, along.receivers))
            means = along.attend(F.leaky_relu_(logits, NEGATIVE_SLOPE), sent.values)
            total += self._merge(means, sent.fold(weight))
        return total

    def _merge(self, means: Tensor, weight: Tensor) -> Tensor:
        """Map each head's ``[receivers, width]`` means by its weight, and join the heads."""
        if self.last:
            return mapped(_side_by_side(means), _side_by_side(weight) / len(weight))
        return _side_by_side(torch.bmm(means, weight.mT))


def _side_by_side(per_head: Tensor) -> Tensor:
    return per_head.transpose(0, 1).flatten(1)


def _scores(states: States, scoring: Tensor) -> Tensor:
    """Map the states by ``[heads, dim]`` vectors, to ``[heads, nodes]``."""
    return states.mapped(scoring).T.contiguous()


class RGAT(RelationalEncoder):
    """Attention within each relation, summed over relations, plus R-GCN's term for the node itself.

    There are 4 heads, or 2 or 1 where 4 does not divide ``dim``. The last layer averages its
    heads, and the others concatenate them.
    """

    update_class = _Attention
