"""The two kinds of expert behind one interface: what each is given, and how it is built."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import torch
from scipy import sparse

from hetero_experts.config import PretrainingSettings
from hetero_experts.data.graphs.graph import Graph
from hetero_experts.data.metapaths.factored_views import FactoredView, factor_views
from hetero_experts.data.metapaths.views import ViewPlan, build_views
from hetero_experts.learning.training.hardware import CPU
from hetero_experts.nn.attention import Neighbourhoods, neighbourhoods
from hetero_experts.nn.choe.autoencoder import MaskedAutoencoder
from hetero_experts.nn.choe.diffusion import AnchoredWalk, Denoiser, DiffusionExperts, split_banks
from hetero_experts.nn.choe.walk import Factor, Walk
from hetero_experts.storage import storable

Views = Mapping[str, sparse.csr_array | FactoredView]

_SIZES = {"hidden_dim", "heads", "layers"}
_TRAINING_ONLY = {"experts", "epochs", "patience", "learning_rate", "max_nodes", "sampled_rows"}


@storable("banks")
@dataclass(frozen=True, eq=False)
class Banks:
    """The experts' input.

    Attributes:
        values: The banks side by side: ``[nodes, sum of widths]``, or that for each view.
        widths: Each bank's.
        anchors: For diffusion experts, the rows that their attention reads.
        priors: For them, the logarithm of each bank's weight before any label is seen.
    """

    values: np.ndarray
    widths: tuple[int, ...]
    anchors: np.ndarray | None = None
    priors: tuple[float, ...] = ()

    def summary(self) -> pd.DataFrame:
        return pd.DataFrame({"nodes": self.values.shape[-2], "width": self.widths})


class Kind(NamedTuple):
    """A kind of expert.

    Attributes:
        build_views: Builds the views that it works on.
        prepare: Turns those and the banks into its modules' arguments on a device.
        build_learner: Builds the module that is pre-trained, whose ``encoder`` holds the experts,
            from the number of views, the width of the features and the settings.
        kept: The share of a node that a layer of its control without experts keeps.
    """

    build_views: Callable[[Graph, ViewPlan], Views]
    prepare: Callable[[Any, Banks, torch.device], list[Any]]
    build_learner: Callable[[int, int, PretrainingSettings], MaskedAutoencoder | Denoiser]
    kept: float


def prepare_views(graph: Graph, plan: ViewPlan, experts: str) -> Views:
    """Build the views in the form that this kind of expert works on."""
    return KINDS[experts].build_views(graph, plan)


def to_neighbourhoods(
    views: Mapping[str, sparse.csr_array], device: torch.device = CPU
) -> list[Neighbourhoods]:
    """Prepare each view for attention."""
    return [neighbourhoods(*_on(device, view.indptr, view.indices)) for view in views.values()]


def walks_of(views: Views, device: torch.device = CPU) -> list[Walk]:
    """The views as tensors if they are factored, and otherwise nothing."""
    return [_to_walk(view, device) for view in views.values() if isinstance(view, FactoredView)]


def _on(device: torch.device, *arrays: np.ndarray) -> list[torch.Tensor]:
    return [torch.as_tensor(array, device=device) for array in arrays]


def _to_walk(view: FactoredView, device: torch.device) -> Walk:
    factors = [Factor(*_on(device, m.indptr, m.indices, m.data)) for m in view.factors]
    return Walk(factors, *_on(device, view.stays[:, None], view.degrees[:, None]))


def _to_anchored_walks(
    views: Mapping[str, FactoredView], banks: Banks, device: torch.device
) -> list[AnchoredWalk]:
    by_view = torch.as_tensor(banks.anchors, device=device).expand(len(views), -1, -1)
    return [
        AnchoredWalk(**vars(walk), anchors=split_banks(anchors, banks.widths))
        for walk, anchors in zip(walks_of(views, device), by_view, strict=True)
    ]


def _autoencoder(count: int, feature_dim: int, settings: PretrainingSettings) -> MaskedAutoencoder:
    sizes = settings.model_dump(exclude=_TRAINING_ONLY)
    return MaskedAutoencoder(count, feature_dim=feature_dim, **sizes)


def _denoiser(count: int, _: int, settings: PretrainingSettings) -> Denoiser:
    task = settings.model_dump(include={"feature_mask", "feature_exponent"})
    return Denoiser(DiffusionExperts(count, **settings.model_dump(include=_SIZES)), **task)


KINDS = {
    "diffusion": Kind(factor_views, _to_anchored_walks, _denoiser, 0.5),
    "attention": Kind(
        build_views, lambda views, _, device: to_neighbourhoods(views, device), _autoencoder, 0.0
    ),
}
