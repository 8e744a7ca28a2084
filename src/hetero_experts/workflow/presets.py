"""Resolves settings: a preset, then whatever the user gave."""

from collections.abc import Mapping
from functools import cache
from typing import Any

from hetero_experts.config import Settings, flatten
from hetero_experts.errors import InputError, lookup, validate
from hetero_experts.learning.baselines import BASELINES
from hetero_experts.learning.embeddings import METHODS
from hetero_experts.learning.networks import BACKBONES, HEADS
from hetero_experts.progress import notify

PRESETS: dict[str, dict[str, Any]] = {
    "default": {},  # the values in config.py
    "paper": {
        "precision": "float32",
        "channels": {"hops": 2, "link_hops": 2, "label_hops": 3, "max_channels": 16},
        "embeddings": {"method": "complex", "embedding_dim": 256},
        "hope": {
            "hidden_dim": 512,
            "dropout": 0.5,
            "input_dropout": 0.1,
            "standardise": False,
            "threshold": 0.6,
            "min_load": 0.5,
            "max_load": 3.0,
            "orthogonality": 0.5,
            "pseudo_weight": 10.0,
            "voters": 0,
            "tune_thresholds": False,
            "label_smoothing": 0.0,
            "averaging": 0.0,
            "epochs": 300,
            "patience": 100,
            "batch_size": 10_000,
            "pair_batch_size": 10_000,
            "learning_rate": 1e-3,
            "weight_decay": 0.0,
        },
        "alignment": {"structure_below": 1},
        "pretraining": {
            "experts": "attention",
            "weight_floor": 0.0,
            "epochs": 10_000,
            "patience": 20,
        },
        "choe": {"epochs": 500, "patience": 20},
    },
}
# Where a preset differs for one family of backbones.
BY_FAMILY: dict[tuple[str, str], dict[str, Any]] = {
    ("paper", "sampled"): {
        "hope": {"hidden_dim": 256, "threshold": 0.2, "batch_size": 1024, "pair_batch_size": 1024}
    },
}
# What attention experts bring with them, under any preset.
WITH_ATTENTION: dict[str, Any] = {
    "pretraining": {
        "hidden_dim": 256,
        "heads": 4,
        "layers": 2,
        "epochs": 30,
        "learning_rate": 1e-3,
        "max_nodes": 10_000,
    },
    "routing": {"temperature": 10.0, "sharpness": 1.0},
    "choe": {"classifier": "linear"},
}
_READ_ONLY_BY = {
    ("pretraining.experts", "attention"): [
        f"pretraining.{name}"
        for name in ("edge_mask", "edge_exponent", "edge_weight", "weight_floor")
    ],
    ("pretraining.experts", "diffusion"): flatten(Settings().diffusion, "diffusion"),
    ("choe.classifier", "linear"): [
        f"choe.{name}" for name in ("epochs", "patience", "learning_rate", "prompt_learning_rate")
    ],
    ("choe.classifier", "prototypes"): [
        f"choe.{name}" for name in ("prompt_sharpness", "refinements", "unlabelled_shots")
    ],
}


def resolve_settings(*layers: Mapping[str, Any]) -> Settings:
    """Apply layers of nested settings, in order, over the preset that they name.

    A null leaves a setting as it is. Anything unknown or out of range is refused.
    """
    given = merge(*layers)
    name = str(given.get("preset", "default"))
    preset = lookup(PRESETS, name, "preset")
    if flatten(merge(preset, given)).get("pretraining.experts") == "attention":
        preset = merge(WITH_ATTENTION, preset)
    backbone = validate(Settings, merge(preset, given), "setting").hope.backbone
    family = lookup(BACKBONES, backbone, "backbone").family
    implied = merge(BY_FAMILY.get((name, family), {}), {"channels": {"family": family}})
    settings = validate(Settings, merge(preset, implied, given), "setting")
    if settings.channels.family != family:
        raise InputError(f"channels.family follows from hope.backbone: {backbone} is {family}.")
    lookup(HEADS, settings.hope.head, "head")
    lookup(METHODS, settings.embeddings.method, "embedding method")
    lookup(BASELINES, settings.baseline.name, "baseline")
    _point_out_idle(flatten(settings), flatten(validate(Settings, preset, "setting")))
    return settings


def _point_out_idle(values: dict[str, Any], of_preset: dict[str, Any]) -> None:
    for (choice, reader), names in _READ_ONLY_BY.items():
        for key in names:
            if values[choice] != reader and values[key] != of_preset[key]:
                _notify_once(f"{key} has no effect: only {choice}={reader} reads it.")


_notify_once = cache(notify)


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
