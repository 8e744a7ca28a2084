"""Reads linked tables that a ``graph.yml`` describes."""

from hetero_experts.data.readers.tables.assembly import files, read, recognises, task_kind

__all__ = ["files", "read", "recognises", "task_kind"]
