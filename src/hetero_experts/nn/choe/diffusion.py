"""Experts that learn how far to diffuse, and their pre-training by denoising.

An SVD's basis means nothing on another graph. These experts therefore never weigh one component
against another: they see only cosines, lengths and degrees, and return a weighted mean of vectors.
Rotating a bank rotates their output with it, and banks of any width can be given to them.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from hetero_experts.nn.choe.losses import PretrainingLoss, Reconstruction, scaled_cosine_error
from hetero_experts.nn.choe.walk import Walk

HOPS = (1, 2, 4)
SHARPNESS_PER_HEAD = 4.0
_TYPICAL = 0.7  # of the gate's inputs, which it is given centred


@dataclass(frozen=True, eq=False)
class AnchoredWalk(Walk):
    """A view, with the rows of some fixed nodes in each bank: ``[anchors, width]`` each."""

    anchors: Sequence[Tensor]

    def banks(self, x: Tensor) -> list[Tensor]:
        """Split ``x`` as the anchors are split."""
        return split_banks(x, [bank.shape[1] for bank in self.anchors])


def split_banks(x: Tensor, widths: Sequence[int]) -> list[Tensor]:
    """Split ``[nodes, sum of widths]`` into banks with unit rows."""
    return [F.normalize(bank, dim=1) for bank in x.split(list(widths), 1)]


def join_banks(banks: Sequence[Tensor]) -> Tensor:
    """Put banks side by side, scaled so that a dot product is the mean of their cosines."""
    return torch.cat([F.normalize(bank, dim=-1) for bank in banks], -1) / len(banks) ** 0.5


class DiffusionExperts(nn.Module):
    """For each source meta-path and layer, a gate that weighs what a node could become.

    The candidates are the node's own vector, the means over :data:`HOPS` steps of the view, and
    for each head the attention-weighted mean of the anchors that resemble the node.

    Args:
        num_experts: The number of source meta-paths, ``|P|``.
        hidden_dim: The width of a gate's hidden layer.
        heads: Attention heads, each sharper than the last.
        layers: The depth, ``L``.
    """

    def __init__(self, num_experts: int, *, hidden_dim: int, heads: int, layers: int) -> None:
        super().__init__()
        self.num_experts, self.num_layers, self.heads = num_experts, layers, heads
        others = len(HOPS) + heads
        self.gates = nn.ModuleList(
            nn.Sequential(
                nn.Linear(others + len(HOPS) + 1, hidden_dim),
                nn.ELU(),
                nn.Linear(hidden_dim, 1 + others),
            )
            for _ in range(layers * num_experts)
        )

    def outputs(self, layer: int, view: AnchoredWalk, x: Tensor) -> Tensor:
        """Equation 11 for every expert of a layer: ``[experts, nodes, width]``."""
        return self._apply_gates(layer, range(self.num_experts), view, x, slice(None))

    def encode(self, expert: int, view: AnchoredWalk, x: Tensor, rows: Tensor) -> Tensor:
        """Run one expert's whole stack, and return some rows of it."""
        for layer in range(self.num_layers):
            needed = rows if layer == self.num_layers - 1 else slice(None)
            (x,) = self._apply_gates(layer, [expert], view, x, needed)
        return x

    def _apply_gates(
        self,
        layer: int,
        experts: Sequence[int],
        view: AnchoredWalk,
        x: Tensor,
        rows: Tensor | slice,
    ) -> Tensor:
        gates = [self.gates[layer * self.num_experts + expert] for expert in experts]
        degrees = view.degrees[rows].log1p() / 2
        mixed = []
        for bank, anchors in zip(view.banks(x), view.anchors, strict=True):
            own, walked = bank[rows, None], _walked(view, bank, rows)
            others = torch.cat([walked, self._attended(bank[rows], anchors)], 1)
            evidence = torch.cat([(others * own).sum(2), walked.norm(dim=2), degrees], 1)
            weights = torch.stack([gate(evidence - _TYPICAL) for gate in gates], 1).softmax(2)
            mixed.append((weights @ torch.cat([own, others], 1)).transpose(0, 1))
        return join_banks(mixed)

    def _attended(self, bank: Tensor, anchors: Tensor) -> Tensor:
        """``[nodes, width] -> [nodes, heads, width]``, with unit rows, or zeros for zeros."""
        sharpness = SHARPNESS_PER_HEAD * torch.arange(1, self.heads + 1, device=bank.device)
        queries, keys = (sharpness[:, None] * bank[:, None]).flatten(0, 1), anchors[None, None]
        means = F.scaled_dot_product_attention(queries[None, None], keys, keys, scale=1.0)
        return (
            F.normalize(means.reshape(len(bank), self.heads, -1), dim=2)
            * bank.any(1)[:, None, None]
        )


def _walked(view: Walk, bank: Tensor, rows: Tensor | slice) -> Tensor:
    """``[nodes, width] -> [rows, hops, width]``."""
    reached = []
    for hop in range(1, max(HOPS) + 1):
        bank = view.aggregate(bank)
        if hop in HOPS:
            reached.append(bank[rows])
    return torch.stack(reached, 1)


class Denoiser(nn.Module):
    """Equations 3 and 4 without a basis: each expert restores banks that noise has partly hidden.

    Args:
        encoder: The experts.
        feature_mask: The share of each row's variance that is replaced by noise.
        feature_exponent: ``γ1`` of equation 4.
    """

    def __init__(
        self, encoder: DiffusionExperts, *, feature_mask: float, feature_exponent: float
    ) -> None:
        super().__init__()
        self.encoder = encoder
        self.feature_mask, self.feature_exponent = feature_mask, feature_exponent

    def forward(
        self,
        views: Sequence[AnchoredWalk],
        features: Tensor,
        generator: torch.Generator,
        sampled_rows: int | None = None,
    ) -> PretrainingLoss:
        """Score each expert on some rows of its own view's ``[nodes, width]``, with fresh noise."""
        noise = torch.randn(features.shape[-2:], generator=generator).to(features.device)
        noise = self.feature_mask**0.5 * join_banks(views[0].banks(noise))
        rows = torch.randperm(len(noise), generator=generator)[:sampled_rows].to(noise.device)
        cosines = []
        for expert, x in enumerate(features.expand(len(views), -1, -1)):
            noisy = (1 - self.feature_mask) ** 0.5 * x + noise
            cosines.append(
                (self.encoder.encode(expert, views[expert], noisy, rows) * x[rows]).sum(1)
            )
        losses = torch.stack([scaled_cosine_error(c, self.feature_exponent) for c in cosines])
        task = Reconstruction(losses, torch.full_like(losses, 1 / len(losses)))
        return PretrainingLoss(task.loss, task, None)
