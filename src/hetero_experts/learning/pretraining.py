"""Pre-trains CHoE's expert pool on a source graph, without labels."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import torch
from scipy import sparse

from hetero_experts.config import PretrainingSettings
from hetero_experts.learning.loop import Weights, load_weights, seeded, train, weights_of
from hetero_experts.nn.attention import Neighbourhoods, neighbourhoods
from hetero_experts.nn.choe.autoencoder import MaskedAutoencoder
from hetero_experts.nn.choe.experts import Experts
from hetero_experts.storage import storable

Views = Mapping[str, sparse.csr_array]

_TRAINING_ONLY = {"epochs", "patience", "learning_rate", "max_nodes", "sampled_rows"}


@storable("pool")
@dataclass(frozen=True, eq=False)
class Pool:
    """The frozen encoder. It holds nothing of the source graph but its meta-paths' names.

    Attributes:
        settings: What it was built and trained with.
        feature_dim: The width of the features that it takes.
        names: Each expert's source meta-path.
        weights: The experts' parameters.
        history: Each epoch's losses and semantic weights.
    """

    settings: PretrainingSettings
    feature_dim: int
    names: tuple[str, ...]
    weights: Weights
    history: pd.DataFrame

    @cached_property
    def experts(self) -> Experts:
        sizes = self.settings.model_dump(include={"hidden_dim", "heads", "layers"})
        with seeded(0):
            experts = Experts(len(self.names), feature_dim=self.feature_dim, **sizes)
        load_weights(experts, self.weights)
        return experts.eval().requires_grad_(False)

    def summary(self) -> pd.DataFrame:
        size = sum(array.size for array in self.weights.values()) // len(self.names)
        return pd.DataFrame({"expert": self.names, "parameters": size})


def build_autoencoder(
    num_views: int, feature_dim: int, settings: PretrainingSettings
) -> MaskedAutoencoder:
    """An untrained autoencoder."""
    sizes = settings.model_dump(exclude=_TRAINING_ONLY)
    return MaskedAutoencoder(num_views, feature_dim=feature_dim, **sizes)


def to_neighbourhoods(views: Views) -> list[Neighbourhoods]:
    """Prepare each view for attention."""
    return [
        neighbourhoods(torch.from_numpy(view.indptr), torch.from_numpy(view.indices))
        for view in views.values()
    ]


def pretrain(views: Views, features: np.ndarray, settings: PretrainingSettings, seed: int) -> Pool:
    """Minimise equation 10, and keep the encoder of the epoch with the lowest loss."""
    sampled_rows = settings.sampled_rows if len(features) > settings.max_nodes else None
    graphs, x = to_neighbourhoods(views), torch.from_numpy(features)
    with seeded(seed):
        model = build_autoencoder(len(views), x.shape[1], settings)
        optimiser = torch.optim.Adam(model.parameters(), settings.learning_rate, fused=True)

        def run_epoch() -> dict[str, float]:
            loss = model(graphs, x, torch.default_generator, sampled_rows)
            optimiser.zero_grad()
            loss.total.backward()
            optimiser.step()
            record = {"loss": loss.total.item()}
            for task, result in (("feature", loss.features), ("edge", loss.edges)):
                record[f"{task}_loss"] = result.loss.item()
                names = (f"{task}_weight/{name}" for name in views)
                record.update(zip(names, result.weights.tolist(), strict=True))
            return record

        history = train(
            model,
            run_epoch,
            monitor="loss",
            epochs=settings.epochs,
            patience=settings.patience,
            title="Pre-training the experts",
        )
    return Pool(settings, x.shape[1], tuple(views), weights_of(model.encoder), history)
