"""Resolves settings: a preset, then whatever the user gave."""

from collections.abc import Mapping
from typing import Any

from hetero_experts.config import Settings
from hetero_experts.errors import lookup, validate
from hetero_experts.learning.networks import BACKBONES, HEADS

PRESETS: dict[str, dict[str, Any]] = {
    "default": {},  # the values in config.py
    "paper": {
        "channels": {"hops": 2, "label_hops": 3},
        "embeddings": {"embedding_dim": 256},
        "hope": {
            "hidden_dim": 512,
            "dropout": 0.5,
            "input_dropout": 0.1,
            "standardise": False,
            "threshold": 0.6,
            "min_load": 0.5,
            "max_load": 3.0,
            "orthogonality": 0.5,
            "label_smoothing": 0.0,
            "averaging": 0.0,
            "epochs": 300,
            "patience": 100,
            "batch_size": 10_000,
            "learning_rate": 1e-3,
            "weight_decay": 0.0,
        },
        "alignment": {"structure_below": 1},
        "pretraining": {"layers": 2, "weight_floor": 0.0, "epochs": 10_000, "patience": 20},
        "choe": {"epochs": 500, "patience": 20},
    },
}


def resolve_settings(*layers: Mapping[str, Any]) -> Settings:
    """Apply layers of nested settings, in order, over the preset that they name.

    A null leaves a setting as it is. Anything unknown or out of range is refused.
    """
    given = merge(*layers)
    preset = lookup(PRESETS, str(given.get("preset", "default")), "preset")
    settings = validate(Settings, merge(preset, given), "setting")
    lookup(BACKBONES, settings.hope.backbone, "backbone")
    lookup(HEADS, settings.hope.head, "head")
    return settings


def merge(*layers: Mapping[str, Any]) -> dict[str, Any]:
    """Merge nested dictionaries. Later values win, and nulls are skipped."""
    merged: dict[str, Any] = {}
    for layer in layers:
        for key, value in layer.items():
            if isinstance(value, Mapping):
                below = merged.get(key)
                merged[key] = merge(below if isinstance(below, Mapping) else {}, value)
            elif value is not None:
                merged[key] = value
    return merged
