"""Predictions, scores and the report."""

from hetero_experts.pipelines.evaluation.pipeline import create_pipeline

__all__ = ["create_pipeline"]
