"""The folder that holds every finished job, and through which workers exchange their results."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from hetero_experts import storage
from hetero_experts.errors import InputError
from hetero_experts.workflow.studies.steps import Output

_RECEIPT = "receipt.safetensors"


@storage.storable("study.cost")
class Cost(NamedTuple):
    """What one job took, and where."""

    phase: str
    seconds: float
    peak_megabytes: float
    worker: str


@storage.storable("study.receipt")
@dataclass(frozen=True)
class Receipt:
    """The costs and notices of a job and of all the jobs that led to it."""

    costs: dict[str, Cost]
    notes: tuple[str, ...]


@dataclass(frozen=True)
class Cache:
    """A job is finished once its receipt exists, which is written after its outputs."""

    folder: Path

    def has(self, key: str) -> bool:
        return (self.folder / key / _RECEIPT).is_file()

    def receipt(self, key: str) -> Receipt:
        return self._load(key, _RECEIPT)

    def load(self, output: Output) -> Any:
        return self._load(output.job, f"{output.position}.safetensors")

    def save(self, key: str, outputs: list[Any], receipt: Receipt) -> None:
        for position, value in enumerate(outputs):
            storage.save(value, self.folder / key / f"{position}.safetensors")
        storage.save(receipt, self.folder / key / _RECEIPT)

    def _load(self, key: str, name: str) -> Any:
        try:
            return storage.load(self.folder / key / name)
        except InputError as error:
            (self.folder / key / _RECEIPT).unlink(missing_ok=True)
            raise InputError(f"{error} Run the study again to recompute it.") from error
