"""Graphs, tasks and their splits, readers, meta-paths and propagation."""
