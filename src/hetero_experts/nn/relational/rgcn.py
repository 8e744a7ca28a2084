"""R-GCN, of Schlichtkrull et al. (2018), https://arxiv.org/abs/1703.06103."""

from collections.abc import Sequence

from torch import Tensor

from hetero_experts.nn.initialisation import glorot
from hetero_experts.nn.relational.edges import Edges
from hetero_experts.nn.relational.encoder import RelationalEncoder, States, Update


class _Convolution(Update):
    def __init__(self, relations: int, dim: int, last: bool) -> None:
        super().__init__(relations, dim, last)
        self.weights = glorot(relations, dim, dim)

    def forward(
        self, own: States, senders: Sequence[States], scores: list[Tensor], edges: Sequence[Edges]
    ) -> Tensor:
        total = self.own_term(own)
        for weight, sent, along in zip(self.weights, senders, edges, strict=True):
            total += States(along.mean(sent.values), sent.projection).mapped(weight)
        return total


class RGCN(RelationalEncoder):
    """``h_v ← W_type h_v + b_type + Σ_r W_r mean_u h_u``, with weighted means and no bases."""

    update_class = _Convolution
