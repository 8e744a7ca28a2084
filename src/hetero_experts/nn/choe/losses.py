"""What pre-training minimises."""

from typing import NamedTuple

from torch import Tensor


class Reconstruction(NamedTuple):
    """One task's loss and semantic weight on each meta-path, both ``[views]``."""

    losses: Tensor
    weights: Tensor

    @property
    def loss(self) -> Tensor:
        """Equations 6 and 9."""
        return self.weights @ self.losses


class PretrainingLoss(NamedTuple):
    """Equation 10, and its parts."""

    total: Tensor
    features: Reconstruction
    edges: Reconstruction | None


def scaled_cosine_error(cosines: Tensor, exponent: float) -> Tensor:
    """The mean of ``(1 - cosine) ** exponent``, or 0 over no rows."""
    return (1 - cosines).clamp(min=0).pow(exponent).sum() / max(len(cosines), 1)
