"""Copies graphs to and from DGL and PyTorch Geometric."""

from hetero_experts.data.graphs.interop.exports import to_dgl, to_pyg
from hetero_experts.data.graphs.interop.foreign import read_dgl, read_pyg
from hetero_experts.data.graphs.interop.imports import assemble

__all__ = ["assemble", "read_dgl", "read_pyg", "to_dgl", "to_pyg"]
