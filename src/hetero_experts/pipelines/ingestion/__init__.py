"""Reads the graphs and their tasks, and splits the labels."""

from hetero_experts.pipelines.ingestion.pipeline import create_pipeline

__all__ = ["create_pipeline"]
