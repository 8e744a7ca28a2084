"""Exact graph attention, with a route for each shape of meta-path graph."""

from hetero_experts.nn.attention.base import Neighbourhoods
from hetero_experts.nn.attention.dispatch import neighbourhoods
from hetero_experts.nn.attention.layer import GraphAttention

__all__ = ["GraphAttention", "Neighbourhoods", "neighbourhoods"]
