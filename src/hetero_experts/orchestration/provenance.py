"""What each stored artifact was made from, and whether that still holds."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import Any, NamedTuple

from kedro.io import CatalogProtocol
from kedro.pipeline import Node

from hetero_experts.config import flatten
from hetero_experts.storage.files import FORMAT_VERSION
from hetero_experts.storage.migrations import upgrade_record


class Origin(NamedTuple):
    """One version of one dataset. Raw files have no version."""

    fingerprint: str
    version: str | None


@dataclass(frozen=True)
class Provenance:
    """The record beside a stored artifact.

    Attributes:
        fingerprint: The digest of its content.
        version: Its catalog version.
        inputs: The fingerprint of each dataset that its node read.
        ancestors: Every dataset that it descends from.
        settings: Every setting that its node or an ancestor's read, and no other.
        preset: The preset that those settings came from.
    """

    fingerprint: str
    version: str | None = None
    inputs: dict[str, str] = field(default_factory=dict)
    ancestors: dict[str, Origin] = field(default_factory=dict)
    settings: dict[str, Any] = field(default_factory=dict)
    preset: str | None = None

    @classmethod
    def of_output(
        cls, inputs: Mapping[str, "Provenance"], read: Mapping[str, Any], preset: str
    ) -> "Provenance":
        """The record, still without fingerprint and version, of what a node makes."""
        ancestors: dict[str, Origin] = {}
        values: dict[str, dict[str, Any]] = {}
        for name, record in inputs.items():
            ancestors |= record.ancestors | {name: record.origin}
            for key, value in record.settings.items():
                values.setdefault(key, {})[name.partition(".")[0]] = value
        settings = {key: _one_value(by_namespace) for key, by_namespace in values.items()}
        if not read and settings:
            preset = max(inputs.values(), key=lambda record: len(record.settings)).preset or preset
        fingerprints = {name: record.fingerprint for name, record in inputs.items()}
        return cls("", None, fingerprints, ancestors, settings | dict(read), preset)

    @classmethod
    def from_json(cls, record: dict[str, Any]) -> "Provenance":
        ancestors = {name: Origin(*origin) for name, origin in record["ancestors"].items()}
        settings = upgrade_record(record.pop("format_version", 1), record["settings"])
        return replace(cls(**record), ancestors=ancestors, settings=settings)

    def to_json(self) -> dict[str, Any]:
        return asdict(self) | {"format_version": FORMAT_VERSION}

    @property
    def origin(self) -> Origin:
        return Origin(self.fingerprint, self.version)


def _one_value(by_namespace: Mapping[str, Any]) -> Any:
    """The two methods' stored models may have been trained with different seeds."""
    first, *others = by_namespace.values()
    if all(value == first for value in others):
        return first
    return ", ".join(f"{value} for {name}" for name, value in by_namespace.items())


def provenance_of(catalog: CatalogProtocol, name: str) -> Provenance | None:
    """The record of the version that the catalog would load, if there is one."""
    dataset = catalog.get(name)
    return dataset.provenance() if hasattr(dataset, "provenance") else None  # type: ignore[union-attr]


def input_records(catalog: CatalogProtocol, node: Node) -> dict[str, Provenance]:
    """The records of those inputs of a node that exist."""
    return {name: record for name in node.inputs if (record := provenance_of(catalog, name))}


def settings_read(catalog: CatalogProtocol, node: Node) -> dict[str, Any]:
    """The settings that a node takes, under dotted names."""
    names = [name for name in node.inputs if name.startswith("params:")]
    return flatten({name.removeprefix("params:"): catalog.load(name) for name in names})


def outdated_ancestor(
    catalog: CatalogProtocol, records: Mapping[str, Provenance]
) -> tuple[str, str] | None:
    """Find an artifact that descends from other content than the catalog or its peers have.

    Returns:
        The artifact's name and the ancestor's.
    """
    current: dict[str, str] = {}
    for name, record in records.items():
        for ancestor, origin in record.ancestors.items():
            # A stage that reruns alone does not need the raw files, so a graph and its task, which
            # are read from them together, are compared only with each other.
            is_raw = origin.version is None
            if is_raw and ancestor not in record.inputs:
                continue
            if ancestor not in current:
                stored = None if is_raw else provenance_of(catalog, ancestor)
                current[ancestor] = (stored or origin).fingerprint
            if current[ancestor] != origin.fingerprint:
                return name, ancestor
    return None
