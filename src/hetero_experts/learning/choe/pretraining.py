"""Pre-trains CHoE's expert pool on a source graph, without labels."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import pandas as pd
import torch

from hetero_experts.config import PretrainingSettings
from hetero_experts.learning.choe.experts import KINDS, Banks, Views
from hetero_experts.learning.training.hardware import device_for
from hetero_experts.learning.training.loop import Batch, train
from hetero_experts.learning.training.weights import Weights, restore, seeded, weights_of
from hetero_experts.nn.choe.routing import Routable
from hetero_experts.storage import storable


@storable("pool")
@dataclass(frozen=True, eq=False)
class Pool:
    """The frozen encoder. It holds nothing of the source graph but its meta-paths' names.

    Attributes:
        settings: What it was built and trained with.
        feature_dim: The width of the features that it was trained on. Attention experts need it.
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
    def experts(self) -> Routable:
        build = KINDS[self.settings.experts].build_learner
        sizes = len(self.names), self.feature_dim
        return restore(lambda: build(*sizes, self.settings).encoder, self.weights)

    def summary(self) -> pd.DataFrame:
        size = sum(array.size for array in self.weights.values()) // len(self.names)
        return pd.DataFrame({"expert": self.names, "parameters": size})


def pretrain(
    views: Views, banks: Banks, settings: PretrainingSettings, seed: int, device: str
) -> Pool:
    """Minimise equation 10, and keep the encoder as it was after the epoch with the lowest loss."""
    kind, place = KINDS[settings.experts], device_for(device, banks.values.nbytes)
    graphs, x = kind.prepare(views, banks, place), torch.as_tensor(banks.values, device=place)
    sampled_rows = settings.sampled_rows if x.shape[-2] > settings.max_nodes else None
    with seeded(seed, place):
        model = kind.build_learner(len(views), x.shape[-1], settings).to(place)
        optimiser = torch.optim.Adam(model.parameters(), settings.learning_rate, fused=True)

        def batches() -> Iterator[Batch]:
            loss = model(graphs, x, torch.default_generator, sampled_rows)
            record = {"loss": loss.total}
            for task, result in (("feature", loss.features), ("edge", loss.edges)):
                if result is not None:
                    record[f"{task}_loss"] = result.loss
                    names = (f"{task}_weight/{name}" for name in views)
                    record.update(zip(names, result.weights, strict=True))
            yield loss.total, record

        history = train(
            model,
            optimiser,
            batches,
            epochs=settings.epochs,
            patience=settings.patience,
            title="Pre-training the experts",
            checkpointed=[model],
        )
    return Pool(settings, x.shape[-1], tuple(views), weights_of(model.encoder), history)
