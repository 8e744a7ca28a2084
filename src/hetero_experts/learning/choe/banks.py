"""What CHoE's experts are given: features, diffused to several depths and cut to several widths."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
import pandas as pd
import torch
from torch import Tensor
from torch.nn import functional as F

from hetero_experts.config import DiffusionSettings
from hetero_experts.data.graphs.graph import Graph
from hetero_experts.data.graphs.hashing import hash_order
from hetero_experts.data.memory import check_memory
from hetero_experts.data.metapaths.views import ViewPlan
from hetero_experts.learning.choe.experts import Banks, Views, walks_of
from hetero_experts.learning.embeddings import NodeEncoder, fit_structure
from hetero_experts.nn.choe.diffusion import join_banks
from hetero_experts.nn.choe.walk import Walk, diffuse
from hetero_experts.progress import progress
from hetero_experts.storage import storable

_ANCHORS = 512
_COPIES = 3.5  # of the banks, at the peak of routing
_WHITENING = 0.3  # 0 keeps the components' variances, and 1 makes them equal
_ROUNDING = 1e-3  # rows and components this much smaller than usual are only rounding error
# One meta-path usually knows less than all together, and a few shots can favour it by chance.
_OWN_PRIOR = -4.0


@storable("projection")
class Projection(NamedTuple):
    """Principal components of the rows' directions, so that no small island dominates them.

    The row of a node of which nothing is ``known`` takes no part, and stays zero.
    """

    shortest: float
    centre: np.ndarray
    mean_direction: np.ndarray
    basis: np.ndarray

    @classmethod
    def fit(cls, x: Tensor, known: Tensor, width: int) -> "Projection":
        """Keep ``width`` components, of which those that the rows lack are zero."""
        rows = x[known] if known.any() else x
        shortest = max(_ROUNDING * rows.norm(dim=1).mean().item(), 1e-12)
        directions = F.normalize(rows - rows.mean(0), dim=1, eps=shortest)
        covariance = torch.atleast_2d(directions.T.cov(correction=0))
        variances, vectors = (each.flip(-1) for each in torch.linalg.eigh(covariance.double()))
        scales = torch.where(variances > _ROUNDING**2, variances ** (-_WHITENING / 2), 0)
        basis = F.pad(vectors * scales, (0, width - len(scales))).float()
        return cls(shortest, rows.mean(0).numpy(), directions.mean(0).numpy(), basis.numpy())

    def apply(self, x: Tensor, known: Tensor) -> Tensor:
        centre, mean_direction, basis = map(torch.from_numpy, self[1:])
        directions = F.normalize(x - centre, dim=1, eps=self.shortest) - mean_direction
        return (directions @ basis) * known[:, None]


@storable("diffusion")
@dataclass(frozen=True, eq=False)
class Diffusion:
    """Makes the banks of any graph with one schema. As it is by default, it changes nothing.

    Most banks are diffused over all views at once, and every view has them. Each view also has
    banks from its own meta-path alone, which a misleading relation cannot spoil.

    Attributes:
        settings: The depths and widths.
        aligned: Whether the aligned features are used.
        structure: Makes the structural features of all meta-paths together.
        own_structures: Those of each meta-path, if there are several.
        projections: One for each array that :meth:`diffused` yields.
        anchors: The rows of some nodes of the graph that it was fitted on.
    """

    settings: DiffusionSettings = field(default_factory=DiffusionSettings)
    aligned: bool = True
    structure: NodeEncoder | None = None
    own_structures: tuple[NodeEncoder, ...] = ()
    projections: tuple[Projection, ...] = ()
    anchors: np.ndarray | None = None

    def banks(self, graph: Graph, views: Views, features: np.ndarray) -> Banks:
        """Apply it to a graph, given its views and aligned features."""
        if not self.projections:
            return Banks(features, (features.shape[1],))
        diffused = self.diffused(graph, views, features)
        return self.cut([p.apply(*x) for p, x in zip(self.projections, diffused, strict=True)])

    def diffused(
        self, graph: Graph, views: Views, features: np.ndarray
    ) -> Iterator[tuple[Tensor, Tensor]]:
        """The aligned features as they are, both kinds at each depth, and each view's own.

        Each comes with a mask of the nodes that have features or edges in it. Structural
        features go by id, so edges that lead only to new nodes do not count.
        """

        def spread(
            x: np.ndarray, walks: list[Walk], restarts: Sequence[float], by_id: bool = True
        ) -> Iterator[tuple[Tensor, Tensor]]:
            known = torch.from_numpy(x).any(1) | torch.cat([w.degrees for w in walks], 1).any(1)
            for each in diffuse(walks, torch.from_numpy(x), restarts, self.settings.steps):
                yield each, known & each.any(1) if by_id else known

        walks, restarts = walks_of(views), self.settings.restarts
        if self.aligned:
            yield from spread(features, walks, [1.0, *restarts], by_id=False)
        if self.structure:
            yield from spread(self.structure.encode(graph), walks, restarts)
        for walk, own in zip(walks, self.own_structures, strict=False):
            yield from spread(own.encode(graph), [walk], [max(restarts)])

    def cut(self, components: Sequence[Tensor]) -> Banks:
        """Take each width of each set of components, and give each view its banks."""
        shared = list(components[: len(components) - len(self.own_structures)])
        by_view = [[*shared, own] for own in components[len(shared) :]] or [shared]
        widths = self.settings.widths
        values = [join_banks([x[:, :w] for x in each for w in widths]) for each in by_view]
        priors = np.repeat(
            [0.0] * len(shared) + [_OWN_PRIOR] * bool(self.own_structures), len(widths)
        )
        return Banks(
            torch.stack(values).numpy(),
            widths * len(by_view[0]),
            self.anchors,
            tuple(priors.tolist()),
        )

    def summary(self) -> pd.DataFrame:
        encoders = filter(None, (self.structure, *self.own_structures))
        rows = [{"made from": "aligned features"}] * self.aligned
        return pd.DataFrame(rows + [each.summary().iloc[0].to_dict() for each in encoders])


def fit_diffusion(
    graph: Graph,
    plan: ViewPlan,
    views: Views,
    alignment: NodeEncoder,
    features: np.ndarray,
    settings: DiffusionSettings,
) -> tuple[Diffusion, Banks]:
    """Fit the banks and return them as well. Attention experts get the aligned features alone."""
    diffusion = Diffusion(settings)
    if not walks_of(views):
        return diffusion, diffusion.banks(graph, views, features)
    banks_width = sum(settings.widths) * 2 * (len(settings.restarts) + 1)
    size = _COPIES * features.itemsize * len(features) * len(views) * banks_width
    check_memory(size, "Lower diffusion.widths, or name fewer meta-paths")
    width, projections, components = max(settings.widths), [], []
    with progress("Diffusing features", 2) as advance:
        if settings.structure:
            several = plan.paths if len(plan.paths) > 1 else ()
            diffusion = Diffusion(
                settings,
                aligned=alignment.attributes is not None,
                structure=fit_structure(graph, plan.paths, features.shape[1]),
                own_structures=tuple(fit_structure(graph, [path], width) for path in several),
            )
        advance("structural features")
        for x, known in diffusion.diffused(graph, views, features):
            projections.append(Projection.fit(x, known, width))
            components.append(projections[-1].apply(x, known))
        advance("banks")
    banks = diffusion.cut(components)
    anchors = banks.values[:, hash_order(graph.ids[plan.node_type])[:_ANCHORS]]
    diffusion = replace(diffusion, projections=tuple(projections), anchors=anchors)
    return diffusion, replace(banks, anchors=anchors)
