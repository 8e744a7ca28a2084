"""Pre-trains any baseline on a source graph, and adapts it to the trials of a target graph."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
import torch
from scipy import sparse

from hetero_experts.data.graphs.graph import Graph
from hetero_experts.data.tasks.shots import Shots
from hetero_experts.errors import InputError, lookup
from hetero_experts.learning.baselines.base import Baseline
from hetero_experts.learning.baselines.domain import Domain, SourceSchema
from hetero_experts.learning.baselines.registry import BASELINES
from hetero_experts.learning.baselines.tuning import Schedule, Trials, tune
from hetero_experts.learning.training.loop import Batch, by_epoch, train
from hetero_experts.learning.training.weights import Weights, restore, seeded, weights_of
from hetero_experts.progress import progress
from hetero_experts.storage import storable


@storable("pretrained_baseline")
@dataclass(frozen=True, eq=False)
class Pretrained:
    """A baseline after pre-training.

    Attributes:
        name: Its key in ``BASELINES``.
        schema: The source's names, which its modules are tied to.
        weights: Its parameters and, for GraphLoRA, a sample of the source's features.
        history: Each epoch's loss.
    """

    name: str
    schema: SourceSchema
    weights: Weights
    history: pd.DataFrame

    def restore(self) -> Baseline:
        """Build the frozen modules."""
        method = lookup(BASELINES, self.name, "baseline")
        return restore(lambda: method(self.schema), self.weights)

    def summary(self) -> pd.DataFrame:
        model = self.restore()
        row = model.title, sum(each.numel() for each in model.parameters()), len(self.history)
        return pd.DataFrame([row], columns=["baseline", "parameters", "epochs"])


@storable("adapted_baseline")
@dataclass(frozen=True, eq=False)
class Adapted:
    """A baseline's answers in every trial.

    Attributes:
        title: Its name in tables.
        probabilities: ``[trials, nodes, classes]``, with the nodes in row order.
        num_parameters: How many were tuned in one trial.
        history: For each epoch, how many trials were running, and their mean loss on the shots.
    """

    title: str
    probabilities: np.ndarray
    num_parameters: int
    history: pd.DataFrame

    def summary(self) -> pd.DataFrame:
        row = self.title, len(self.probabilities), self.num_parameters, len(self.history)
        return pd.DataFrame([row], columns=["baseline", "trials", "tuned parameters", "epochs"])


def pretrain_baseline(
    graph: Graph,
    node_type: str,
    views: Mapping[str, sparse.csr_array],
    features: np.ndarray,
    name: str,
    epochs: int | None,
    learning_rate: float | None,
    seed: int,
) -> Pretrained:
    """Train without labels, and keep the weights of the epoch with the lowest loss.

    Args:
        graph: The source.
        node_type: The type that ``views`` and ``features`` describe.
        views: Boolean meta-path graphs with self-loops.
        features: Aligned, ``[nodes, F]``.
        name: A key of ``BASELINES``.
        epochs: The most epochs, or ``None`` for the baseline's own number.
        learning_rate: Likewise.
        seed: Seeds the weights and every draw.
    """
    method = lookup(BASELINES, name, "baseline")
    source = Domain(graph, node_type, views, features)
    with seeded(seed):
        model = method(source.schema)
        history = _pretrain(model, source, method.pretraining.override(epochs, learning_rate))
    return Pretrained(name, source.schema, weights_of(model), history)


def _pretrain(model: Baseline, source: Domain, schedule: Schedule) -> pd.DataFrame:
    parameters = [parameter for parameter in model.parameters() if parameter.requires_grad]
    if not parameters:
        return by_epoch({"loss": []})
    objective = model.objective(source)
    optimiser = torch.optim.Adam(
        parameters, schedule.learning_rate, weight_decay=schedule.weight_decay, fused=True
    )

    def batches() -> Iterator[Batch]:
        yield (loss := objective()), {"loss": loss}

    history = train(
        model,
        optimiser,
        batches,
        epochs=schedule.epochs,
        patience=schedule.patience,
        title=f"Pre-training {model.title}",
    )
    return history.reindex(columns=["loss"])


def adapt_baseline(
    pretrained: Pretrained,
    graph: Graph,
    node_type: str,
    views: Mapping[str, sparse.csr_array],
    features: np.ndarray,
    shots: Shots,
    epochs: int | None,
    learning_rate: float | None,
    seed: int,
) -> Adapted:
    """Tune on each trial's shots, and classify every node of a target of any schema.

    The arguments are those of :func:`pretrain_baseline`, for the target.
    """
    if features.shape[1] != pretrained.schema.feature_dim:
        raise InputError(
            f"The baseline was pre-trained on {pretrained.schema.feature_dim} features, and the "
            f"target has {features.shape[1]}. Give both the same alignment.feature_dim."
        )
    model = pretrained.restore()
    schedule = model.tuning.override(epochs, learning_rate)
    with seeded(seed):
        make_tuner = model.tuners(Domain(graph, node_type, views, features))

    size = len(shots.rows) if model.batched else 1
    rows, codes = (torch.tensor(x).long().split(size) for x in (shots.rows, shots.codes))
    probabilities, losses = [], []
    with progress(f"Tuning {model.title}", len(rows)) as advance:
        for index, labels in enumerate(codes):
            with seeded(int(np.random.SeedSequence([seed, index]).generate_state(1)[0])):
                tuner = make_tuner(Trials(rows[index], labels, len(shots.classes)))
                losses.append(pd.DataFrame(tune(tuner, labels, schedule).numpy()))
                with torch.no_grad():
                    probabilities.append(tuner.predict().softmax(2))
            advance("")

    table = pd.concat(losses, axis=1)
    history = by_epoch({"loss": table.mean(axis=1), "trials": table.count(axis=1)})
    num_parameters = sum(parameter.numel() for parameter in tuner.tuned) // size
    return Adapted(model.title, torch.cat(probabilities).numpy(), num_parameters, history)
