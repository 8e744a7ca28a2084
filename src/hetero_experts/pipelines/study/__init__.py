"""Runs a whole results table through the nodes of the six stages."""

from hetero_experts.pipelines.study.pipeline import create_pipeline

__all__ = ["create_pipeline"]
