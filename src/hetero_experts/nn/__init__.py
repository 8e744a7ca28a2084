"""Networks: plain tensors in and out. They need nothing but torch."""

from hetero_experts.nn.backbones import HGAMLP, NARS, SeHGNN
from hetero_experts.nn.heads import HopeHead, LinearHead, MlpHead, TopTwoHead

__all__ = ["HGAMLP", "NARS", "HopeHead", "LinearHead", "MlpHead", "SeHGNN", "TopTwoHead"]
