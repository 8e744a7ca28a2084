"""Heads turn a backbone's ``[batch, views, dim]`` into ``[batch, out_dim]`` logits."""

from hetero_experts.nn.heads.base import Head
from hetero_experts.nn.heads.hope import HopeHead
from hetero_experts.nn.heads.mixture import MixtureHead
from hetero_experts.nn.heads.plain import LinearHead, MlpHead
from hetero_experts.nn.heads.top2 import TopTwoHead

__all__ = ["Head", "HopeHead", "LinearHead", "MixtureHead", "MlpHead", "TopTwoHead"]
