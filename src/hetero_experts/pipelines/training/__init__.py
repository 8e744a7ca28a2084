"""Trains HOPE's network; routes the target through CHoE's pool and tunes prompts."""

from hetero_experts.pipelines.training.pipeline import create_pipeline

__all__ = ["create_pipeline"]
