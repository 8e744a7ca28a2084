"""R-GSN, of Wu et al. (2021), https://arxiv.org/abs/2103.07877."""

from collections.abc import Sequence
from functools import reduce

import torch
from torch import Tensor, nn

from hetero_experts.nn.initialisation import glorot
from hetero_experts.nn.kernels import take
from hetero_experts.nn.relational.edges import Edges
from hetero_experts.nn.relational.encoder import RelationalEncoder, States, Update, mapped
from hetero_experts.nn.relational.lengths import inverse, length, unit

_MOMENTUM = 0.1


class _Similarity(Update):
    """The score's term for the receiver's context is left out: it cancels in the softmax."""

    running_beta: Tensor

    def __init__(self, relations: int, dim: int, last: bool) -> None:
        super().__init__(relations, dim, last)
        self.weights = glorot(relations, dim, dim)
        self.sender = glorot(relations, 1, dim)
        self.kappa = nn.Parameter(torch.ones(min(relations, 1)))
        self.norm = nn.LayerNorm(dim)
        self.register_buffer("running_beta", torch.ones(relations) / relations)

    def score(self, senders: Sequence[States]) -> list[Tensor]:
        return [
            (sent.mapped(scoring) * inverse(length(sent.values))).T
            for sent, scoring in zip(senders, self.sender, strict=True)
        ]

    def forward(
        self, own: States, senders: Sequence[States], scores: list[Tensor], edges: Sequence[Edges]
    ) -> Tensor:
        kept = self.own_term(own)
        if not edges:
            return self.norm(kept)
        messages = [
            unit(mapped(along.attend(take(score, along.senders), sent.values).squeeze(0), weight))
            for weight, sent, score, along in zip(self.weights, senders, scores, edges, strict=True)
        ]
        beta = self._beta(messages) if self.training and len(kept) else self.running_beta
        mixed = reduce(torch.add, map(torch.mul, messages, beta))
        scale = self.kappa * length(kept) * inverse(length(mixed))
        return self.norm(kept.addcmul(scale, mixed))

    def _beta(self, messages: list[Tensor]) -> Tensor:
        """Weigh the relations by how far their mean message in this batch agrees with the rest."""
        sums = torch.stack([each.sum(0) for each in messages])
        beta = (unit(sums) @ unit(sums.sum(0))).softmax(0)
        self.running_beta.lerp_(beta.detach(), _MOMENTUM)
        return beta


class _NormalisedProjection(nn.Module):
    """Normalises after projecting, with a bias, or a type with one feature would lose it."""

    def __init__(self, width: int, dim: int) -> None:
        super().__init__()
        self.weight = glorot(dim, width)
        self.bias = nn.Parameter(torch.randn(dim) / dim)
        self.norm = nn.LayerNorm(dim)

    def forward(self, features: Tensor) -> States:
        return States(self.norm(mapped(features, self.weight) + self.bias))


class RGSN(RelationalEncoder):
    """Attention within relations, weights β between them, and messages scaled to the node's size.

    Training takes β from the batch. Evaluation uses its running mean, so that a node's result
    does not depend on its batch. The paper's adversarial training is left out.
    """

    update_class = _Similarity

    def input_layer(self, width: int) -> nn.Module:
        return _NormalisedProjection(width, self.dim)
