"""Pre-training by masked feature and edge reconstruction (equations 3 to 10)."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from hetero_experts.nn.attention import GraphAttention, Neighbourhoods
from hetero_experts.nn.choe.experts import Experts, LayerFactory
from hetero_experts.nn.choe.losses import PretrainingLoss, Reconstruction, scaled_cosine_error


class SemanticAttention(nn.Module):
    """Equation 5: one weight for each meta-path.

    A softmax that weights losses learns to pick the easiest meta-path and starves the other
    experts, so the share ``floor`` of the weight is spread evenly. The paper's is 0.
    """

    def __init__(self, dim: int, floor: float) -> None:
        super().__init__()
        self.project = nn.Linear(dim, dim)
        self.query = nn.Linear(dim, 1, bias=False)
        self.floor = floor

    def forward(self, outputs: Sequence[Tensor]) -> Tensor:
        """Weigh the ``[nodes, dim]`` outputs of the views: ``[views]``, summing to 1."""
        summaries = torch.stack([self.project(output).tanh().mean(0) for output in outputs])
        weights = self.query(summaries).squeeze(1).softmax(0)
        return (1 - self.floor) * weights + self.floor / len(outputs)


class MaskedAutoencoder(nn.Module):
    """The HAN encoder and a one-layer HAN decoder, each with its own parameters per meta-path.

    Args:
        num_views: The number of source meta-paths.
        feature_dim: The aligned feature width.
        hidden_dim: The encoder's width.
        heads: The encoder's attention heads. The decoder has one.
        layers: The encoder's depth.
        feature_mask: The chance that a node's features are hidden.
        edge_mask: The chance that an edge is dropped.
        feature_exponent: ``γ1`` of equation 4.
        edge_exponent: ``γ2`` of equation 8.
        edge_weight: ``λ_edge`` of equation 10.
        weight_floor: See :class:`SemanticAttention`.
        layer: Builds a graph attention layer from ``(in_dim, out_dim, heads)``.
    """

    def __init__(
        self,
        num_views: int,
        *,
        feature_dim: int,
        hidden_dim: int,
        heads: int,
        layers: int,
        feature_mask: float,
        edge_mask: float,
        feature_exponent: float,
        edge_exponent: float,
        edge_weight: float,
        weight_floor: float,
        layer: LayerFactory = GraphAttention,
    ) -> None:
        super().__init__()
        self.encoder = Experts(
            num_views,
            feature_dim=feature_dim,
            hidden_dim=hidden_dim,
            heads=heads,
            layers=layers,
            layer=layer,
        )
        self.decoders = nn.ModuleList(layer(hidden_dim, feature_dim, 1) for _ in range(num_views))
        self.mask_embedding = nn.Parameter(torch.zeros(feature_dim))
        self.feature_attention = SemanticAttention(feature_dim, weight_floor)
        self.edge_attention = SemanticAttention(feature_dim, weight_floor)
        self.feature_mask, self.edge_mask = feature_mask, edge_mask
        self.feature_exponent, self.edge_exponent = feature_exponent, edge_exponent
        self.edge_weight = edge_weight

    def forward(
        self,
        views: Sequence[Neighbourhoods],
        features: Tensor,
        generator: torch.Generator,
        sampled_rows: int | None = None,
    ) -> PretrainingLoss:
        """Draw fresh masks and score both reconstructions of the ``[nodes, F]`` features.

        With ``sampled_rows``, equation 8 is estimated from that many random rows of each view.
        """
        hidden = [torch.rand(len(features), generator=generator) < self.feature_mask for _ in views]
        thinned = [view.drop_edges(self.edge_mask, generator) for view in views]
        rows = None
        if sampled_rows is not None:
            orders = (torch.randperm(len(features), generator=generator) for _ in views)
            rows = [order[:sampled_rows].to(features.device) for order in orders]
        hidden = [mask.to(features.device) for mask in hidden]
        return self.loss(views, features, hidden, thinned, rows)

    def loss(
        self,
        views: Sequence[Neighbourhoods],
        features: Tensor,
        hidden: Sequence[Tensor],
        thinned: Sequence[Neighbourhoods],
        rows: Sequence[Tensor] | None = None,
    ) -> PretrainingLoss:
        """Equation 10, given each view's ``[nodes]`` mask of hidden nodes and its kept edges.

        ``rows`` limits equation 8 to some nodes of each view.
        """
        feature_task = self._reconstruct_features(views, features, hidden)
        edge_task = self._reconstruct_edges(views, features, thinned, rows)
        total = feature_task.loss + self.edge_weight * edge_task.loss
        return PretrainingLoss(total, feature_task, edge_task)

    def _autoencode(self, index: int, view: Neighbourhoods, x: Tensor) -> Tensor:
        return self.decoders[index](view, self.encoder.encode(index, view, x))

    def _reconstruct_features(
        self, views: Sequence[Neighbourhoods], features: Tensor, hidden: Sequence[Tensor]
    ) -> Reconstruction:
        """Equations 3 to 5. The target is the original features, not the masked ones printed."""
        outputs, losses = [], []
        for index, (view, mask) in enumerate(zip(views, hidden, strict=True)):
            masked = torch.where(mask[:, None], self.mask_embedding, features)
            outputs.append(self._autoencode(index, view, masked))
            cosines = F.cosine_similarity(outputs[-1][mask], features[mask])
            losses.append(scaled_cosine_error(cosines, self.feature_exponent))
        return Reconstruction(torch.stack(losses), self.feature_attention(outputs))

    def _reconstruct_edges(
        self,
        views: Sequence[Neighbourhoods],
        features: Tensor,
        thinned: Sequence[Neighbourhoods],
        rows: Sequence[Tensor] | None,
    ) -> Reconstruction:
        """Equations 7 and 8."""
        outputs = [self._autoencode(index, view, features) for index, view in enumerate(thinned)]
        cosines = (
            view.reconstruction_cosines(z) if rows is None else view.sampled_cosines(z, rows[index])
            for index, (view, z) in enumerate(zip(views, outputs, strict=True))
        )
        losses = [scaled_cosine_error(each, self.edge_exponent) for each in cosines]
        return Reconstruction(torch.stack(losses), self.edge_attention(outputs))
