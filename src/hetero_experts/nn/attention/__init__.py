"""Exact graph attention, with a route for each shape of meta-path graph."""

from hetero_experts.nn.attention.base import Neighbourhoods
from hetero_experts.nn.attention.layer import GraphAttention
from hetero_experts.nn.attention.routing import neighbourhoods

__all__ = ["GraphAttention", "Neighbourhoods", "neighbourhoods"]
