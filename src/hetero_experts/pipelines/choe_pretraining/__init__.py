"""Pre-trains CHoE's expert pool on the source graph."""

from hetero_experts.pipelines.choe_pretraining.pipeline import create_pipeline

__all__ = ["create_pipeline"]
