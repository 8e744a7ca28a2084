"""The backbones and heads, by name."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from torch import nn

from hetero_experts.config import Family, HopeSettings
from hetero_experts.nn.backbones import HGAMLP, NARS, ChannelBackbone, SeHGNN
from hetero_experts.nn.heads import Head, HopeHead, LinearHead, MlpHead, TopTwoHead
from hetero_experts.nn.relational import RGAT, RGCN, RGSN, RelationalEncoder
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


def count_parameters(module: nn.Module) -> int:
    """The number of trainable values."""
    return sum(parameter.numel() for parameter in module.parameters())
