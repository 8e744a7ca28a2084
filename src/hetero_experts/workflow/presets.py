"""Resolves settings: a preset, then whatever the user gave."""

from collections.abc import Mapping
from functools import cache
from typing import Any

from hetero_experts.config import Settings, flatten
from hetero_experts.errors import InputError, lookup, validate
from hetero_experts.learning.baselines import BASELINES
from hetero_experts.learning.embeddings import METHODS
from hetero_experts.learning.hope.registry import BACKBONES, HEADS
from hetero_experts.progress import notify
from hetero_experts.workflow.idle import idle_settings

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


def resolve_settings(*layers: Mapping[str, Any]) -> Settings:
    """Apply layers of nested settings, in order, over the preset that they name.

    A null leaves a setting as it is. Anything unknown or out of range is refused.
    """
    given = merge(*layers)
    settings = _apply(str(given.get("preset", "default")), given)
    lookup(HEADS, settings.hope.head, "head")
    lookup(METHODS, settings.embeddings.method, "embedding method")
    lookup(BASELINES, settings.baseline.name, "baseline")
    point_out_idle(settings)
    return settings


def _apply(name: str, given: Mapping[str, Any]) -> Settings:
    preset = lookup(PRESETS, name, "preset")
    if flatten(merge(preset, given)).get("pretraining.experts") == "attention":
        preset = merge(WITH_ATTENTION, preset)
    backbone = validate(Settings, merge(preset, given), "setting").hope.backbone
    family = lookup(BACKBONES, backbone, "backbone").family
    implied = merge(BY_FAMILY.get((name, family), {}), {"channels": {"family": family}})
    settings = validate(Settings, merge(preset, implied, given), "setting")
    if settings.channels.family != family:
        raise InputError(f"channels.family follows from hope.backbone: {backbone} is {family}.")
    return settings


def nest(keywords: Mapping[str, Any], *places: str) -> dict[str, Any]:
    """Sort keyword arguments into their groups of settings.

    Args:
        keywords: Settings under their last names, such as ``epochs``.
        places: Their possible groups, or single settings as ``group.name`` or ``.name``.
    """
    groups: dict[str, str] = {}
    for place in places:
        group, _, only = place.partition(".")
        names = [only] if only else type(getattr(Settings(), group)).model_fields
        groups |= dict.fromkeys(names, group)
    nested: dict[str, Any] = {}
    for name, value in keywords.items():
        group = lookup(groups, name, "setting")
        (nested.setdefault(group, {}) if group else nested)[name] = value
    return nested


def point_out_idle(settings: Settings, task: str | None = None) -> None:
    """Name each changed setting that nothing reads. The ``task`` is ``nodes`` or ``links``."""
    choices = {
        "pretraining": {"experts": settings.pretraining.experts},
        "hope": {"backbone": settings.hope.backbone},
    }
    values, untouched = flatten(settings), flatten(_apply(settings.preset, choices))
    for key, reason in idle_settings(settings, task):
        if values[key] != untouched[key]:
            _notify_once(f"{key} has no effect: only {reason} reads it.")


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
