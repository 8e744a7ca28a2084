"""Reads linked tables that a ``graph.yml`` describes."""

from hetero_experts.data.readers.tables.assembly import (
    files,
    read,
    read_graph,
    recognises,
    splits_by_time,
    task_kind,
)

__all__ = ["files", "read", "read_graph", "recognises", "splits_by_time", "task_kind"]
