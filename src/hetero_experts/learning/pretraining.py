"""Pre-trains CHoE's expert pool on a source graph, without labels."""

from dataclasses import dataclass
from functools import cached_property

import pandas as pd
import torch

from hetero_experts.config import PretrainingSettings
from hetero_experts.learning.experts import KINDS, Banks, Views
from hetero_experts.learning.hardware import Hardware
from hetero_experts.learning.loop import Weights, load_weights, seeded, train, weights_of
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
        with seeded(0):
            experts = build(len(self.names), self.feature_dim, self.settings).encoder
        load_weights(experts, self.weights)
        return experts.eval().requires_grad_(False)

    def summary(self) -> pd.DataFrame:
        size = sum(array.size for array in self.weights.values()) // len(self.names)
        return pd.DataFrame({"expert": self.names, "parameters": size})


def pretrain(
    views: Views, banks: Banks, settings: PretrainingSettings, seed: int, device: str
) -> Pool:
    """Minimise equation 10, and keep the encoder of the epoch with the lowest loss."""
    kind, place = KINDS[settings.experts], Hardware.choose(device).device
    graphs, x = kind.prepare(views, banks, place), torch.as_tensor(banks.values, device=place)
    sampled_rows = settings.sampled_rows if x.shape[-2] > settings.max_nodes else None
    with seeded(seed, place):
        model = kind.build_learner(len(views), x.shape[-1], settings).to(place)
        optimiser = torch.optim.Adam(model.parameters(), settings.learning_rate, fused=True)

        def run_epoch() -> dict[str, float]:
            loss = model(graphs, x, torch.default_generator, sampled_rows)
            optimiser.zero_grad()
            loss.total.backward()
            optimiser.step()
            record = {"loss": loss.total.item()}
            for task, result in (("feature", loss.features), ("edge", loss.edges)):
                if result is None:
                    continue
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
            state=[model, optimiser],
        )
    return Pool(settings, x.shape[-1], tuple(views), weights_of(model.encoder), history)
