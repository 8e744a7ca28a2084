"""The tasks that are timed, a group to a module. Each has a small and a large input."""

from collections.abc import Iterator
from typing import NamedTuple

import hetero_experts as hx
from hetero_experts.config import Settings
from hetero_experts.data.channels.plan import plan_channels
from hetero_experts.data.generator import SHAPES
from hetero_experts.data.tasks.dataset import Dataset
from hetero_experts.data.tasks.targets import Targets, encode_labels, encode_training
from hetero_experts.learning.embeddings import fit_embeddings
from hetero_experts.learning.hope.inputs import Prepared


def node_tasks() -> Iterator[tuple[str, Dataset, int]]:
    """A real graph and a generated one, with the epochs to time on each."""
    yield "`dblp`", hx.load_dataset("dblp"), 5
    yield "`mag` / 25", hx.generate(SHAPES["mag"]._replace(classes=35), 0.04), 1


class Ready(NamedTuple):
    """A node task after the stages before training."""

    prepared: Prepared
    validation: Targets
    test: Targets

    @classmethod
    def of(cls, data: Dataset, settings: Settings) -> "Ready":
        graph, node_type = data.graph, data.node_type
        training, validation = encode_training(
            graph, node_type, data.labels("train"), data.labels("validation")
        )
        plan = plan_channels(graph, [node_type], (), settings.channels)
        encoders = fit_embeddings(graph, plan, settings.embeddings)
        test = encode_labels(graph, node_type, data.labels("test"), like=training)
        return cls(Prepared.of(graph, plan, encoders, training), validation, test)

    def accuracy(self, outputs: object) -> float:
        """On the test nodes, of every node's logits or probabilities."""
        return float((outputs[self.test.rows].argmax(1) == self.test.indicators.argmax(1)).mean())
