"""What CHoE's experts are given: features, diffused to several depths and cut to several widths."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd
import torch
from torch import Tensor
from torch.nn import functional as F

from hetero_experts.config import DiffusionSettings
from hetero_experts.data.factors import FactoredView
from hetero_experts.data.graph import Graph
from hetero_experts.data.reach import by_lot
from hetero_experts.data.views import ViewPlan
from hetero_experts.learning.embeddings import NodeEncoder, fit_structure
from hetero_experts.learning.experts import Banks, Views, to_walk
from hetero_experts.nn.choe.diffusion import join_banks
from hetero_experts.nn.choe.walk import diffuse
from hetero_experts.progress import progress
from hetero_experts.storage import storable

_ANCHORS = 512
_WHITENING = 0.3  # 0 keeps the components' variances, and 1 makes them equal
_ROUNDING = 1e-3  # rows and components this much smaller than usual are only rounding error


@storable("projection")
class Projection(NamedTuple):
    """Principal components of the rows' directions, so that no small island dominates them."""

    centre: np.ndarray
    shortest: float
    mean_direction: np.ndarray
    basis: np.ndarray

    @classmethod
    def fit(cls, x: Tensor, width: int) -> "Projection":
        """Keep ``width`` components, of which those that the rows lack are zero."""
        centre = x.mean(0)
        shortest = max(_ROUNDING * x.norm(dim=1).mean().item(), 1e-12)
        directions = F.normalize(x - centre, dim=1, eps=shortest)
        covariance = torch.atleast_2d(directions.T.cov(correction=0))
        variances, vectors = torch.linalg.eigh(covariance.double())
        variances, vectors = variances.flip(0)[:width], vectors.flip(1)[:, :width]
        scales = torch.where(variances > _ROUNDING**2, variances ** (-_WHITENING / 2), 0)
        basis = F.pad(vectors * scales, (0, width - len(scales))).float()
        return cls(centre.numpy(), shortest, directions.mean(0).numpy(), basis.numpy())

    def apply(self, x: Tensor) -> Tensor:
        directions = F.normalize(x - torch.from_numpy(self.centre), dim=1, eps=self.shortest)
        return (directions - torch.from_numpy(self.mean_direction)) @ torch.from_numpy(self.basis)


@storable("diffusion")
@dataclass(frozen=True, eq=False)
class Diffusion:
    """Makes the banks of any graph with one schema. As it is by default, it changes nothing.

    Attributes:
        settings: The depths and widths.
        aligned: Whether the aligned features are diffused.
        structure: Makes the structural features, if they are.
        projections: One for each array that :meth:`diffused` yields.
        anchors: The rows of some nodes of the graph that it was fitted on.
    """

    settings: DiffusionSettings = field(default_factory=DiffusionSettings)
    aligned: bool = True
    structure: NodeEncoder | None = None
    projections: tuple[Projection, ...] = ()
    anchors: np.ndarray | None = None

    def banks(self, graph: Graph, views: Views, features: np.ndarray) -> Banks:
        """Apply it to a graph, given its views and aligned features."""
        if not self.projections:
            return Banks(features, (features.shape[1],))
        diffused = self.diffused(graph, views, features)
        return self.cut([p.apply(x) for p, x in zip(self.projections, diffused, strict=True)])

    def diffused(self, graph: Graph, views: Views, features: np.ndarray) -> Iterator[Tensor]:
        """The aligned features as they are, and then each kind of features at each depth."""
        walks = [to_walk(view) for view in views.values()]
        kinds = [features] * self.aligned + (
            [self.structure.encode(graph)] if self.structure else []
        )
        if self.aligned:
            yield torch.from_numpy(features)
        with progress("Diffusing features", len(kinds)) as advance:
            for kind in map(torch.from_numpy, kinds):
                yield from diffuse(walks, kind, self.settings.restarts, self.settings.steps)
                advance("")

    def cut(self, components: list[Tensor]) -> Banks:
        """Take each width of each set of components."""
        banks = [each[:, :width] for each in components for width in self.settings.widths]
        return Banks(join_banks(banks).numpy(), tuple(b.shape[1] for b in banks), self.anchors)

    def summary(self) -> pd.DataFrame:
        kinds = ["aligned"] * self.aligned + ["structural"] * (self.structure is not None)
        rows = [("aligned", 1.0)] * self.aligned
        rows += product(kinds, self.settings.restarts) if self.projections else []
        return pd.DataFrame(rows, columns=["features", "restart"])


def fit_diffusion(
    graph: Graph,
    plan: ViewPlan,
    views: Views,
    alignment: NodeEncoder,
    features: np.ndarray,
    settings: DiffusionSettings,
) -> tuple[Diffusion, Banks]:
    """Fit the banks and return them as well. Attention experts get the aligned features alone."""
    if not all(isinstance(view, FactoredView) for view in views.values()):
        return Diffusion(), Diffusion().banks(graph, views, features)
    structure = fit_structure(graph, plan.paths, features.shape[1]) if settings.structure else None
    diffusion = Diffusion(settings, alignment.attributes is not None or not structure, structure)
    projections, components = [], []
    for x in diffusion.diffused(graph, views, features):
        projections.append(Projection.fit(x, max(settings.widths)))
        components.append(projections[-1].apply(x))
    banks = diffusion.cut(components)
    anchors = banks.values[by_lot(graph.ids[plan.node_type])[:_ANCHORS]]
    diffusion = replace(diffusion, projections=tuple(projections), anchors=anchors)
    return diffusion, replace(banks, anchors=anchors)
