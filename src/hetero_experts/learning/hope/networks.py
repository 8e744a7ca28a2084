"""Assembles a backbone and a head, by name, into one network."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import NamedTuple

import pandas as pd
import torch
from torch import Tensor, nn

from hetero_experts.config import Family, HopeSettings
from hetero_experts.errors import lookup
from hetero_experts.nn.backbones import HGAMLP, NARS, ChannelBackbone, SeHGNN
from hetero_experts.nn.heads import Head, HopeHead, LinearHead, MlpHead, TopTwoHead
from hetero_experts.nn.relational import RGAT, RGCN, RGSN, RelationalEncoder
from hetero_experts.nn.residual import LabelResidual
from hetero_experts.storage import storable


@storable("layout")
class Layout(NamedTuple):
    """What a network must know of its inputs, beside their widths.

    Attributes:
        blocks: How many hops stand side by side in each feature channel.
        label_views: How many of the last channels are label channels.
        type_widths: The width of each node type's features. Types are numbered by name.
        relations: The receiving and the sending type of each step that messages pass along.
        target: The type that is encoded.
    """

    blocks: tuple[int, ...] = ()
    label_views: int = 0
    type_widths: tuple[int, ...] = ()
    relations: tuple[tuple[int, int], ...] = ()
    target: int = 0


class Backbone(NamedTuple):
    """An entry of the registry.

    Attributes:
        family: What the stages before training prepare for it.
        views: Builds the module that maps channels to views.
        messages: For a sampled backbone, the encoder whose layers' outputs become channels.
    """

    family: Family
    views: Callable[[Sequence[int], Layout, HopeSettings], nn.Module]
    messages: type[RelationalEncoder] | None = None


def _on_channels(
    backbone: Callable[..., nn.Module], widths: Sequence[int], _: Layout, settings: HopeSettings
) -> nn.Module:
    return backbone(
        widths, settings.hidden_dim, dropout=settings.dropout, input_dropout=settings.input_dropout
    )


def _nars(widths: Sequence[int], layout: Layout, settings: HopeSettings) -> nn.Module:
    blocks = layout.blocks + (1,) * layout.label_views
    return _on_channels(partial(NARS, blocks=blocks), widths, layout, settings)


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


BACKBONES = {
    "sehgnn": Backbone("metapaths", partial(_on_channels, SeHGNN)),
    "hgamlp": Backbone("metapaths", partial(_on_channels, HGAMLP)),
    "nars": Backbone("subgraphs", _nars),
    "rgcn": Backbone("sampled", partial(_on_channels, ChannelBackbone), RGCN),
    "rgat": Backbone("sampled", partial(_on_channels, ChannelBackbone), RGAT),
    "rgsn": Backbone("sampled", partial(_on_channels, ChannelBackbone), RGSN),
}
HEADS: dict[str, Callable[[int, int, HopeSettings], Head]] = {
    "hope": _hope,
    "linear": _linear,
    "mlp": _mlp,
    "top2": _top_two,
}


class Network(nn.Module):
    """Standardises channels and passes them through a backbone and a head.

    A sampled backbone's ``messages`` run first, and their layers' outputs are among the channels.

    Args:
        widths: The width of each channel.
        layout: What the channels are.
        out_dim: The number of outputs.
        settings: Names the backbone and the head, and sizes them.
    """

    mean: Tensor
    centre: Tensor
    scale: Tensor
    offset: Tensor
    in_bfloat16 = False
    """Whether the backbone and the head multiply in bfloat16."""

    def __init__(
        self, widths: Mapping[str, int], layout: Layout, out_dim: int, settings: HopeSettings
    ) -> None:
        super().__init__()
        self.widths, self.fanouts = list(widths.values()), settings.fanouts
        backbone, dim = lookup(BACKBONES, settings.backbone, "backbone"), settings.hidden_dim
        self.backbone = backbone.views(self.widths, layout, settings)
        self.head = lookup(HEADS, settings.head, "head")(len(widths), out_dim, settings)
        self.messages = self.residual = None
        if backbone.messages:
            schema = layout.type_widths, layout.relations, layout.target
            layers = self.num_hops(settings)
            self.messages = backbone.messages(*schema, dim, layers=layers, dropout=settings.dropout)
        self._label_views = layout.label_views
        if settings.label_residual and layout.label_views:
            self.residual = LabelResidual(out_dim, dim, out_dim)
        self.register_buffer("mean", torch.zeros(sum(self.widths)))
        self.register_buffer("centre", torch.zeros(sum(self.widths)))
        self.register_buffer("scale", torch.ones(sum(self.widths)))
        self.register_buffer("offset", torch.zeros(out_dim))

    @staticmethod
    def num_hops(settings: HopeSettings) -> int:
        """How many of the channels come from ``messages``."""
        return len(settings.fanouts) if BACKBONES[settings.backbone].messages else 0

    def fit_scaler(self, inputs: Tensor, *, standardise: bool) -> None:
        """Note the mean of some training inputs, and perhaps standardise each channel by them."""
        variance, mean = torch.var_mean(inputs.to(self.mean), dim=0, correction=0)
        self.mean.copy_(mean)
        if standardise:
            spreads = torch.stack([part.mean().sqrt() for part in variance.split(self.widths)])
            spreads = torch.where(spreads > 1e-6, spreads, 1)
            self.centre.copy_(mean)
            self.scale.copy_(1 / spreads.cpu().repeat_interleave(torch.tensor(self.widths)))

    def init_prior_bias(self, frequencies: Tensor) -> None:
        """Start each one of several labels from its log-odds rather than from one half.

        Otherwise the first epochs go into learning that nearly every answer is no.
        """
        self.offset.copy_(frequencies.logit(eps=1e-4))

    def views(self, inputs: Tensor) -> Tensor:
        """The channels side by side, ``[batch, sum(widths)] -> [batch, views, dim]``."""
        return self.backbone(self._channels(inputs))

    def forward(self, inputs: Tensor) -> Tensor:
        """``[batch, sum(widths)] -> [batch, out_dim]``."""
        channels = self._channels(inputs)
        with torch.autocast(self.mean.device.type, torch.bfloat16, self.in_bfloat16):
            logits = self.offset + self.head(self.backbone(channels))
        if self.residual is None:
            return logits
        return logits + self.residual(torch.stack(channels[-self._label_views :]).mean(0))

    def summary(self) -> pd.DataFrame:
        sizes = [(name, count_parameters(part)) for name, part in self.named_children()]
        return pd.DataFrame(sizes, columns=["part", "parameters"])

    def _channels(self, inputs: Tensor) -> tuple[Tensor, ...]:
        return ((inputs.to(self.mean.device) - self.centre) * self.scale).split(self.widths, dim=1)


def count_parameters(module: nn.Module) -> int:
    """The number of trainable values."""
    return sum(parameter.numel() for parameter in module.parameters())
