"""The few-shot methods that CHoE is compared with, behind one interface."""

from hetero_experts.learning.baselines.fitting import (
    Adapted,
    Pretrained,
    adapt_baseline,
    pretrain_baseline,
)
from hetero_experts.learning.baselines.registry import BASELINES

__all__ = ["BASELINES", "Adapted", "Pretrained", "adapt_baseline", "pretrain_baseline"]
