"""Dataset types for what a run starts from."""

from pathlib import Path
from typing import Any

from kedro.io import AbstractDataset, DatasetError

from hetero_experts.data.readers import Location, locate
from hetero_experts.errors import InputError, lookup
from hetero_experts.orchestration.config_loader import STUDY_NAME
from hetero_experts.orchestration.folders import BUNDLED_CONF
from hetero_experts.orchestration.provenance import Provenance


class _Input(AbstractDataset[None, Any]):
    def __init__(self, name_or_path: str, metadata: dict[str, Any] | None = None) -> None:
        self.name_or_path, self.metadata = str(name_or_path), metadata

    def save(self, data: None) -> None:
        raise DatasetError(f"{self.name_or_path} is read-only.")

    def _describe(self) -> dict[str, Any]:
        return {"filepath": self.name_or_path}


class RawFiles(_Input):
    """The files of a known data set, or of one at a path. Loads as their :class:`Location`."""

    def load(self) -> Location:
        return locate(self.name_or_path)

    def provenance(self) -> Provenance:
        return Provenance(locate(self.name_or_path).digest())


class StudyFile(_Input):
    """A study by its path, or by its name if bundled or in ``path/*/studies``. Loads as a path."""

    def __init__(
        self, name_or_path: str, path: str, metadata: dict[str, Any] | None = None
    ) -> None:
        super().__init__(name_or_path, metadata)
        self.folder = Path(path)

    def load(self) -> Path:
        if STUDY_NAME.fullmatch(self.name_or_path):
            found = BUNDLED_CONF.glob("base/studies/*.yml"), self.folder.glob("*/studies/*.y*ml")
            known = {file.stem: file for files in found for file in sorted(files)}
            return lookup(known, self.name_or_path, "study")
        file = Path(self.name_or_path).expanduser().absolute()
        if not file.is_file():
            raise InputError(f"There is no study file {file}.")
        return file


class Folder(_Input):
    """A folder whose content a node manages itself. Loads as its absolute path."""

    def __init__(self, path: str, metadata: dict[str, Any] | None = None) -> None:
        super().__init__(path, metadata)

    def load(self) -> Path:
        return Path(self.name_or_path)
