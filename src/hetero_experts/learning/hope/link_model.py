"""A trained link network: its scores of pairs and its explanations."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from hetero_experts.config import HopeSettings
from hetero_experts.data.channels.propagation import Channels
from hetero_experts.data.tasks.pairs import Pairs
from hetero_experts.learning.hope.inputs import Inputs, Prepared, side_by_side
from hetero_experts.learning.hope.link_network import LinkNetwork, Tower
from hetero_experts.learning.hope.network import Network
from hetero_experts.learning.hope.occlusion import without_each_path
from hetero_experts.learning.hope.registry import count_parameters
from hetero_experts.learning.metrics.calibration import Calibration
from hetero_experts.learning.training.weights import Weights, restore
from hetero_experts.storage import storable

_SCORED_PAIRS = 65_536


@storable("link_model")
@dataclass(frozen=True, eq=False)
class LinkModel:
    """A trained link network.

    Attributes:
        settings: What it was built and trained with.
        towers: The channels of the source type and, if it is another, of the target type.
        pair_width: The total width of a pair's label channels.
        weights: Its parameters and buffers.
        history: Each epoch's losses and validation scores.
        calibration: The factor on the network's logits.
    """

    settings: HopeSettings
    towers: list[Tower]
    pair_width: int
    weights: Weights
    history: pd.DataFrame
    calibration: Calibration = field(default_factory=Calibration)

    @cached_property
    def network(self) -> LinkNetwork:
        sizes = self.towers, self.pair_width
        return restore(lambda: LinkNetwork(*sizes, self.settings), self.weights)

    @property
    def num_parameters(self) -> int:
        return count_parameters(self.network)

    def scorer(self, prepared: Prepared, sources: np.ndarray, targets: np.ndarray) -> "Scorer":
        """Encode some nodes, so that any pairs of them can be scored."""
        inputs, rows = tower_inputs(prepared), rows_of_towers([sources, targets], len(self.towers))
        ends = zip(inputs, self.network.towers, rows, strict=True)
        settled = [each.with_hops(tower, own) for each, tower, own in ends]
        return Scorer(self.network, settled, rows, self.calibration.scale)

    def logits(self, prepared: Prepared, pairs: Pairs) -> np.ndarray:
        """The log-odds of each pair being an edge, if as many pairs were false as true."""
        channels = prepared.walks(pairs)
        return self.scorer(prepared, pairs.sources, pairs.targets).logits(pairs, channels).numpy()

    def contributions(
        self, prepared: Prepared, pairs: Pairs, by_view: bool = False
    ) -> pd.DataFrame:
        """How far each pair's log-odds fall without each meta-path, or else each view."""
        scorer = self.scorer(prepared, pairs.sources, pairs.targets)
        channels = prepared.walks(pairs)
        whole, falls = scorer.logits(pairs, channels), {}
        views = dict.fromkeys(
            [*(path for each in scorer.inputs for path in each.paths), *channels], prepared
        )
        cuts = without_each_path(prepared, Network.num_hops(self.settings))
        for name, cut in views.items() if by_view else cuts:
            rest = scorer if cut is prepared else self.scorer(cut, pairs.sources, pairs.targets)
            falls[name] = (whole - rest.logits(pairs, channels, name)).numpy()
        return pd.DataFrame(falls)

    def summary(self) -> pd.DataFrame:
        return pd.concat([tower.summary() for tower in self.network.towers], ignore_index=True)


@dataclass(frozen=True, eq=False)
class Scorer:
    """A network with each tower's settled inputs, for the sorted ``rows``."""

    network: LinkNetwork
    inputs: list[Inputs]
    rows: list[np.ndarray]
    scale: float = 1.0

    @cached_property
    def _vectors(self) -> list[Tensor]:
        ends = zip(self.inputs, self.network.towers, self.rows, strict=True)
        return [inputs.outputs(tower, rows) for inputs, tower, rows in ends]

    def logits(self, pairs: Pairs, channels: Channels, without: str | None = None) -> Tensor:
        """Score pairs, perhaps with the training mean on the channels of one path."""
        vectors, mean = list(self._vectors), self.network.mean.cpu()
        for end, (inputs, tower) in enumerate(zip(self.inputs, self.network.towers, strict=True)):
            if without in inputs.paths:
                vectors[end] = inputs.outputs(tower, self.rows[end], without)
        owners = [name == without for name, each in channels.items() for _ in range(each.shape[1])]
        blank, parts = torch.tensor(owners, dtype=torch.bool), []
        for batch in np.array_split(np.arange(len(pairs)), len(pairs) // _SCORED_PAIRS + 1):
            walks = mean.where(blank, side_by_side(channels, batch))
            parts.append(self.network(*gather_ends(vectors, self.rows, pairs[batch]), walks))
        return self.scale * torch.cat(parts).cpu()


def tower_inputs(prepared: Prepared) -> list[Inputs]:
    """The channels of the source type and, if it is another, of the target type."""
    return [prepared.inputs(node_type, {}) for node_type in prepared.plan.node_types]


def rows_of_towers(ends: list[np.ndarray], num_towers: int) -> list[np.ndarray]:
    """The distinct rows that each tower encodes, given the sources and the targets."""
    return [np.unique(rows) for rows in (ends if num_towers > 1 else [np.concatenate(ends)])]


def gather_ends(vectors: list[Tensor], rows: list[np.ndarray], pairs: Pairs) -> list[Tensor]:
    """The vectors of the pairs' sources, and of their targets."""
    return [
        vectors[end].index_select(
            0, torch.as_tensor(np.searchsorted(rows[end], wanted), device=vectors[end].device)
        )
        for end, wanted in ((0, pairs.sources), (-1, pairs.targets))
    ]
