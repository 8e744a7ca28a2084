"""Networks: plain tensors in and out. They need nothing but torch."""

from hetero_experts.nn.backbones import SeHGNN
from hetero_experts.nn.heads import HopeHead, LinearHead, MlpHead

__all__ = ["HopeHead", "LinearHead", "MlpHead", "SeHGNN"]
