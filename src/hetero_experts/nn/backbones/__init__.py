"""Backbones turn a batch of nodes into ``[batch, views, dim]``, which any head takes."""

from hetero_experts.nn.backbones.hgamlp import HGAMLP
from hetero_experts.nn.backbones.nars import NARS
from hetero_experts.nn.backbones.projection import ChannelBackbone
from hetero_experts.nn.backbones.sehgnn import SeHGNN

__all__ = ["HGAMLP", "NARS", "ChannelBackbone", "SeHGNN"]
