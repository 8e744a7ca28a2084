"""SeHGNN's label residual."""

from torch import nn


class LabelResidual(nn.Sequential):
    """A small MLP from label channels straight to the logits, past the backbone and the head."""

    def __init__(self, in_dim: int, dim: int, out_dim: int) -> None:
        hidden = nn.Linear(in_dim, dim), nn.ReLU(), nn.Linear(dim, dim), nn.ReLU()
        super().__init__(*hidden, nn.Linear(dim, out_dim))
