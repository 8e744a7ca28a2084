"""Dataset types for what nodes make: versioned, saved atomically, with a provenance record."""

import json
from abc import abstractmethod
from contextlib import suppress
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import Any, NewType

import pandas as pd
from kedro.io import AbstractVersionedDataset, Version

from hetero_experts import storage
from hetero_experts.errors import InputError
from hetero_experts.orchestration.exports import write_csv
from hetero_experts.orchestration.previews import summarise, table_preview
from hetero_experts.orchestration.provenance import Provenance

# Kedro-Viz chooses how to draw a preview by the name of its return type.
TablePreview = NewType("TablePreview", dict)

_RECORD = "provenance.json"
# No node changes its inputs, so a file below this size is read once for all of them.
_SMALL_BYTES = 2**22


class RecordedDataset(AbstractVersionedDataset[Any, Any]):
    """A file that appears whole or not at all, and only after the record of what made it.

    Args:
        filepath: Where its versions are kept.
        version: Set by the catalog.
        optional: If so, a version that does not exist loads as None.
        metadata: For Kedro-Viz and MLflow.
    """

    versioned = True

    def __init__(
        self,
        filepath: str,
        version: Version | None = None,
        optional: bool = False,
        metadata: dict[str, Any] | None = None,
    ) -> None:
        super().__init__(PurePosixPath(filepath), version)
        self.optional = optional
        self.metadata = metadata or {}
        self.made_from = Provenance("")
        self.inputs: list[Path] = []
        self._small: dict[Path, Any] = {}

    @property
    def path(self) -> Path:
        """The file that :meth:`load` reads."""
        return Path(self._get_load_path())

    def pin(self, version: str) -> None:
        """Load this version from now on, whatever else appears on disk."""
        self._version = Version(version, self.resolve_save_version())

    def load(self) -> Any:
        if self.optional and not self.exists():
            return None
        path = self.path
        try:
            value = self._small[path] if path in self._small else self._read(path)
        except InputError as error:
            remedy = "Rerun its stage, or delete its folder to go back to the version before."
            raise InputError(f"{error} {remedy}") from error
        if path.stat().st_size < _SMALL_BYTES:
            self._small[path] = value
        return value

    def save(self, data: Any) -> None:
        path = Path(self._get_save_path())
        identity = {"fingerprint": storage.fingerprint(data), "version": path.parent.name}
        with storage.atomic_write(path.with_name(_RECORD)) as temporary:
            temporary.write_text(json.dumps(self.made_from.to_json() | identity, indent=1))
        if not self._share(identity["fingerprint"], path):
            self._write(data, path)

    def provenance(self) -> Provenance | None:
        """The record of the version that :meth:`load` reads, if that version exists."""
        if not self.exists():
            return None
        record = self.path.with_name(_RECORD)
        try:
            return Provenance.from_json(json.loads(record.read_bytes()))
        except (OSError, KeyError, TypeError, ValueError) as error:
            raise InputError(f"{record} is missing or damaged. Rerun its stage.") from error

    def preview(self) -> TablePreview:
        return TablePreview(table_preview(summarise(self.load())))

    @abstractmethod
    def _read(self, path: Path) -> Any: ...

    @abstractmethod
    def _write(self, data: Any, path: Path) -> None: ...

    def _share(self, fingerprint: str, path: Path) -> bool:
        """Give ``path`` to a file that already has this content, if that is worth it."""
        return False

    def _exists(self) -> bool:
        return self.path.is_file()

    def _describe(self) -> dict[str, Any]:
        return {"filepath": self._filepath, "version": self._version}


class Artifact(RecordedDataset):
    """Any storable value, in the project's one format."""

    def _read(self, path: Path) -> Any:
        import hetero_experts.pipelines.study  # noqa: F401  (defines every storable class)

        return storage.load(path)

    def _write(self, data: Any, path: Path) -> None:
        storage.save(data, path)

    def _share(self, fingerprint: str, path: Path) -> bool:
        """Link to an input or an earlier version, after checking that it is still whole."""
        for other in [*self.inputs, *sorted(path.parents[1].glob(f"*/{path.name}"), reverse=True)]:
            with suppress(OSError, KeyError, ValueError):  # such as a system without hard links
                recorded = json.loads(other.with_name(_RECORD).read_bytes())["fingerprint"]
                if recorded == fingerprint == storage.fingerprint(storage.load(other)):
                    path.hardlink_to(other)
                    return True
        return False


class Model(Artifact):
    """A fitted estimator. ``load_model`` reads the folder of any version."""

    def save(self, data: Any) -> None:
        super().save(data.stored())

    def provenance(self) -> Provenance | None:
        """It holds all that it needs, so newer data or other settings do not make it stale."""
        record = super().provenance()
        return record and replace(record, ancestors={}, settings={})

    def preview(self) -> TablePreview:
        return TablePreview(table_preview(pd.DataFrame({"load_model": [str(self.path.parent)]})))

    def _read(self, path: Path) -> Any:
        from hetero_experts.workflow.estimators import load_model

        return load_model(path.parent)


class Table(RecordedDataset):
    """A CSV file for spreadsheets, with the exact values in Parquet beside it."""

    def _read(self, path: Path) -> pd.DataFrame:
        return pd.read_parquet(path.with_suffix(".parquet"))

    def _write(self, data: pd.DataFrame, path: Path) -> None:
        with storage.atomic_write(path.with_suffix(".parquet")) as temporary:
            data.to_parquet(temporary, index=False)
        with storage.atomic_write(path) as temporary:
            write_csv(data, temporary)


class Text(RecordedDataset):
    """A page or another text file. Empty text makes no file."""

    def save(self, data: str) -> None:
        if data:
            super().save(data)

    def _read(self, path: Path) -> str:
        return path.read_text(encoding="utf-8")

    def _write(self, data: str, path: Path) -> None:
        with storage.atomic_write(path) as temporary:
            temporary.write_text(data, encoding="utf-8")

    def preview(self) -> TablePreview:
        return TablePreview(table_preview(pd.DataFrame({"open this file": [str(self.path)]})))
