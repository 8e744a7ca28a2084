"""Applies stored models to the tables as they are today."""

from hetero_experts.pipelines.prediction.pipeline import create_pipeline

__all__ = ["create_pipeline"]
