"""Heads turn a backbone's ``[batch, views, dim]`` into ``[batch, out_dim]`` logits."""

from hetero_experts.nn.heads.base import Head
from hetero_experts.nn.heads.hope import HopeHead
from hetero_experts.nn.heads.plain import LinearHead, MlpHead

__all__ = ["Head", "HopeHead", "LinearHead", "MlpHead"]
