"""Structure only: chooses meta-paths, estimates their sizes and builds their operators."""

from hetero_experts.pipelines.metapaths.pipeline import create_pipeline

__all__ = ["create_pipeline"]
