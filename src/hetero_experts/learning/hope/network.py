"""A backbone and a head as one network."""

from collections.abc import Mapping

import pandas as pd
import torch
from torch import Tensor, nn

from hetero_experts.config import HopeSettings
from hetero_experts.errors import lookup
from hetero_experts.learning.hope.registry import BACKBONES, HEADS, Layout, count_parameters
from hetero_experts.nn.residual import LabelResidual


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
