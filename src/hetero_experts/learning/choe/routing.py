"""Passes a target graph's views through the frozen pool, once for all trials."""

import copy
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch.nn import functional as F

from hetero_experts.config import RoutingSettings
from hetero_experts.errors import InputError
from hetero_experts.learning.choe.experts import KINDS, Banks, Views
from hetero_experts.learning.choe.pretraining import Pool
from hetero_experts.learning.training.hardware import CPU, device_for
from hetero_experts.nn.choe import routing
from hetero_experts.storage import storable

_COUNTER_EPOCHS = 500  # the paper's tuning budget
_NO_EXPERTS = ("no expert",)


@storable("router")
@dataclass(frozen=True, eq=False)
class Router:
    """All that is learned from a target graph without labels.

    Attributes:
        views: The target's meta-paths.
        experts: The source's meta-paths.
        weights: Equation 17's ``α``, as ``[views, layers, experts]``.
        summaries: Equation 19's mean of each routed view, ``[views, dim]``.
        widths: Those of the banks that each routed view consists of; none with attention.
        priors: See :class:`Banks`.
    """

    views: tuple[str, ...]
    experts: tuple[str, ...]
    weights: np.ndarray
    summaries: np.ndarray
    widths: tuple[int, ...] = ()
    priors: tuple[float, ...] = ()

    def route(self, pool: Pool, views: Views, banks: Banks) -> np.ndarray:
        """Return the centred views of any graph with the same schema, ``[nodes, views, dim]``."""
        arguments = _arguments(pool, views, banks, self.experts != _NO_EXPERTS, CPU)
        return self.centre(routing.route(*arguments, torch.from_numpy(self.weights)))

    def centre(self, routed: torch.Tensor) -> np.ndarray:
        """Subtract each view's mean, which otherwise swamps the differences between nodes.

        Rows then get unit length, unless they are so short that they are only rounding error.
        Banks are both already.
        """
        if self.widths:
            return routed.numpy()
        summaries = torch.from_numpy(self.summaries)
        shortest = max(1e-3 * summaries.norm(dim=1).max().item(), 1e-12)
        return F.normalize(routed - summaries, dim=-1, eps=shortest).numpy()

    def summary(self) -> pd.DataFrame:
        layers = range(1, self.weights.shape[1] + 1)
        index = pd.MultiIndex.from_product([self.views, layers], names=["view", "layer"])
        weights = self.weights.reshape(len(index), -1)
        return pd.DataFrame(weights, index, list(self.experts)).reset_index()


def fit_router(
    pool: Pool, views: Views, banks: Banks, settings: RoutingSettings, device: str
) -> tuple[Router, np.ndarray]:
    """Settle the routing weights on a target graph, and return its centred views as well."""
    width = banks.values.shape[-1]
    if pool.settings.experts == "attention" and width != pool.feature_dim:
        raise InputError(
            f"The pool takes features of width {pool.feature_dim}, not {width}. "
            "Use the alignment.feature_dim that it was pre-trained with."
        )
    place = device_for(device, banks.values.nbytes * len(pool.names))
    weights, routed = routing.fit_routing(
        *_arguments(pool, views, banks, settings.use_experts, place),
        **settings.model_dump(include={"temperature", "balance", "sharpness"}),
        epochs=_COUNTER_EPOCHS,
    )
    if not routed.sum().isfinite():
        raise InputError("The experts have diverged. Lower pretraining.learning_rate.")
    weights, routed = weights.cpu(), routed.cpu()
    names = pool.names if settings.use_experts else _NO_EXPERTS
    widths = () if banks.anchors is None else banks.widths
    router = Router(
        tuple(views), names, weights.numpy(), routed.mean(0).numpy(), widths, banks.priors
    )
    return router, router.centre(routed)


def _arguments(
    pool: Pool, views: Views, banks: Banks, use_experts: bool, device: torch.device
) -> tuple[routing.Routable, list[routing.View], torch.Tensor]:
    kind = KINDS[pool.settings.experts]
    experts: Any = routing.Averaging(pool.settings.layers, kind.kept)
    if use_experts:
        experts = copy.deepcopy(pool.experts)
        experts.to(device)
    features = torch.as_tensor(banks.values, device=device).expand(len(views), -1, -1)
    return experts, kind.prepare(views, banks, device), features
