"""Assembles a backbone and a head, by name, into one network."""

from collections.abc import Callable, Sequence
from functools import partial

import torch
from torch import Tensor, nn

from hetero_experts.config import HopeSettings
from hetero_experts.errors import lookup
from hetero_experts.nn.backbones import HGAMLP, SeHGNN
from hetero_experts.nn.heads import Head, HopeHead, LinearHead, MlpHead, TopTwoHead

_RARE = 0.05


def _on_channels(
    backbone: Callable[..., nn.Module], widths: Sequence[int], settings: HopeSettings
) -> nn.Module:
    return backbone(
        widths, settings.hidden_dim, dropout=settings.dropout, input_dropout=settings.input_dropout
    )


def _hope(num_views: int, out_dim: int, settings: HopeSettings) -> Head:
    return HopeHead(
        num_views,
        settings.hidden_dim,
        out_dim,
        threshold=settings.threshold,
        min_load=settings.min_load,
        max_load=settings.max_load,
        orthogonality=settings.orthogonality,
        shared=settings.shared,
        elastic=settings.elastic,
        best_expert=settings.best_expert,
        dropout=settings.dropout,
    )


def _top_two(num_views: int, out_dim: int, settings: HopeSettings) -> Head:
    return TopTwoHead(
        num_views, settings.hidden_dim, out_dim, dropout=settings.dropout, shared=settings.shared
    )


def _linear(num_views: int, out_dim: int, settings: HopeSettings) -> Head:
    return LinearHead(num_views, settings.hidden_dim, out_dim)


def _mlp(num_views: int, out_dim: int, settings: HopeSettings) -> Head:
    size = count_parameters(_hope(num_views, out_dim, settings))
    return MlpHead(
        num_views, settings.hidden_dim, out_dim, num_parameters=size, dropout=settings.dropout
    )


BACKBONES: dict[str, Callable[[Sequence[int], HopeSettings], nn.Module]] = {
    "sehgnn": partial(_on_channels, SeHGNN),
    "hgamlp": partial(_on_channels, HGAMLP),
}
HEADS: dict[str, Callable[[int, int, HopeSettings], Head]] = {
    "hope": _hope,
    "linear": _linear,
    "mlp": _mlp,
    "top2": _top_two,
}


class Network(nn.Module):
    """Standardises precomputed channels and passes them through a backbone and a head.

    Args:
        widths: The width of each channel.
        out_dim: The number of classes.
        settings: Names the backbone and the head, and sizes them.
    """

    mean: Tensor
    centre: Tensor
    scale: Tensor
    offset: Tensor

    def __init__(self, widths: Sequence[int], out_dim: int, settings: HopeSettings) -> None:
        super().__init__()
        self.widths = list(widths)
        self.backbone = lookup(BACKBONES, settings.backbone, "backbone")(widths, settings)
        self.head = lookup(HEADS, settings.head, "head")(len(widths), out_dim, settings)
        self.register_buffer("mean", torch.zeros(sum(widths)))
        self.register_buffer("centre", torch.zeros(sum(widths)))
        self.register_buffer("scale", torch.ones(sum(widths)))
        self.register_buffer("offset", torch.zeros(out_dim))

    def observe(self, inputs: Tensor, *, standardise: bool) -> None:
        """Note the mean of some training inputs, and perhaps standardise each channel by them."""
        variance, mean = torch.var_mean(inputs, dim=0, correction=0)
        self.mean.copy_(mean)
        if standardise:
            spreads = torch.stack([part.mean().sqrt() for part in variance.split(self.widths)])
            spreads = torch.where(spreads > 1e-6, spreads, 1)
            self.centre.copy_(mean)
            self.scale.copy_(1 / spreads.repeat_interleave(torch.tensor(self.widths)))

    def expect(self, frequencies: Tensor) -> None:
        """Start each rare one of several labels from its log-odds rather than from one half.

        Otherwise the first epochs go into learning that nearly every answer is no.
        """
        self.offset.copy_(torch.where(frequencies < _RARE, frequencies.logit(), 0))

    def views(self, inputs: Tensor) -> Tensor:
        """The channels side by side, ``[batch, sum(widths)] -> [batch, views, dim]``."""
        return self.backbone(((inputs - self.centre) * self.scale).split(self.widths, dim=1))

    def forward(self, inputs: Tensor) -> Tensor:
        """``[batch, sum(widths)] -> [batch, classes]``."""
        return self.head(self.views(inputs)) + self.offset


def count_parameters(module: nn.Module) -> int:
    """The number of trainable values."""
    return sum(parameter.numel() for parameter in module.parameters())
