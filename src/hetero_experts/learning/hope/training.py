"""Trains on either kind of task."""

from hetero_experts.config import HopeSettings
from hetero_experts.data.tasks.pairs import Pairs
from hetero_experts.data.tasks.targets import Targets
from hetero_experts.learning.hope.classifier import Classifier
from hetero_experts.learning.hope.inputs import Prepared
from hetero_experts.learning.hope.link_model import LinkModel
from hetero_experts.learning.hope.link_training import train_link_model
from hetero_experts.learning.hope.node_training import train_classifier

Model = Classifier | LinkModel


def train_model(
    prepared: Prepared,
    validation: Targets | Pairs,
    settings: HopeSettings,
    seed: int,
    *hardware: str,
) -> Model:
    """Train with a ``device`` and a ``precision``."""
    if isinstance(validation, Pairs):
        return train_link_model(prepared, validation, settings, seed, *hardware)
    return train_classifier(prepared, validation, settings, seed, *hardware)
