"""Networks: plain tensors in and out. They need nothing but torch."""

from hetero_experts.nn.backbones import HGAMLP, SeHGNN
from hetero_experts.nn.heads import HopeHead, LinearHead, MlpHead, TopTwoHead

__all__ = ["HGAMLP", "HopeHead", "LinearHead", "MlpHead", "SeHGNN", "TopTwoHead"]
