"""Brings what an older format version stored up to the present one."""

from typing import Any

# Version 1 had one kind of expert, router and classifier, so its settings do not name them.
_IMPLIED_BY_1: dict[str, dict[str, Any]] = {
    "pretraining": {"experts": "attention"},
    "routing": {"sharpness": 1.0},
    "choe": {"classifier": "linear"},
}


def upgrade(version: int, tag: str, fields: dict[str, Any]) -> dict[str, Any]:
    """Return the fields of an object that a file of this version stored under ``tag``."""
    if version == 1 and tag == "settings":
        return fields | {group: fields[group] | more for group, more in _IMPLIED_BY_1.items()}
    if version == 1 and tag.startswith("settings."):
        return fields | _IMPLIED_BY_1.get(tag.removeprefix("settings."), {})
    return fields


def upgrade_record(version: int, settings: dict[str, Any]) -> dict[str, Any]:
    """Return the flat settings that an artifact of this version was made with."""
    made_from_views = version == 1 and "views.max_edges" in settings
    return settings | {"pretraining.experts": "attention"} if made_from_views else settings
