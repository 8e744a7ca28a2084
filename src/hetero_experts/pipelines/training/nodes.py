"""Nodes of the training stage."""

from hetero_experts.config import HopeSettings
from hetero_experts.data.propagation import Channels
from hetero_experts.data.targets import Targets
from hetero_experts.learning import supervised


def train_classifier(
    features: Channels,
    labels: Channels,
    training: Targets,
    validation: Targets,
    settings: HopeSettings,
    seed: int,
) -> supervised.Classifier:
    """Train the backbone and its head."""
    inputs = supervised.Inputs(features, labels)
    return supervised.train_classifier(inputs, training, validation, settings, seed)
