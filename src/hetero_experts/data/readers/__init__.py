"""Readers turn a known name or a path into a graph and its task."""

from hetero_experts.data.readers.location import Location, folder_key, load_dataset, locate

__all__ = ["Location", "folder_key", "load_dataset", "locate"]
