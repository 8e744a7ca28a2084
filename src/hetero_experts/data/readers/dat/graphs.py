"""Puts nodes and edges together into a graph."""

from hetero_experts.data.graphs.graph import Graph
from hetero_experts.data.readers.dat.edges import Numbered
from hetero_experts.data.readers.dat.info import Info
from hetero_experts.data.readers.dat.nodes import Nodes


def as_graph(nodes: Nodes, edges: Numbered, info: Info, notes: list[str]) -> Graph:
    """Build the graph, with a note if it lacks the attributes that its owners announce."""
    if info.width and not nodes.attributes:
        notes = [*notes, f"info.dat announces {info.width:,} attributes, but node.dat has none."]
    return Graph(nodes.ids, dict(edges.values()), dict(nodes.attributes), notes=tuple(notes))
