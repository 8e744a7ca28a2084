"""Encoders that pass messages along relations: R-GCN, R-GAT and R-GSN."""

from hetero_experts.nn.relational.edges import Edges, Hop
from hetero_experts.nn.relational.encoder import RelationalEncoder
from hetero_experts.nn.relational.rgat import RGAT
from hetero_experts.nn.relational.rgcn import RGCN
from hetero_experts.nn.relational.rgsn import RGSN

__all__ = ["RGAT", "RGCN", "RGSN", "Edges", "Hop", "RelationalEncoder"]
