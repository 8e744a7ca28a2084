"""Node features, aligned features, and the propagated feature and label channels."""

from hetero_experts.pipelines.embeddings.pipeline import create_pipeline

__all__ = ["create_pipeline"]
