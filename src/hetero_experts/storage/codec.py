"""Turns a value into a JSON tree plus named arrays, and back, without pickle.

Arrays stay arrays, tables become Parquet bytes, and a class marked :func:`storable` becomes its
fields. Only marked classes can be rebuilt, so reading a file runs no code that the file chooses.
"""

import dataclasses
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from pydantic import BaseModel
from scipy import sparse

from hetero_experts.storage.migrations import upgrade

Class = TypeVar("Class", bound=type)

_THREADED_BYTES = 2**20  # a run reads hundreds of small tables, which threads only delay
_CLASSES: dict[str, Any] = {}
_TAGS: dict[type, str] = {}


def storable(tag: str) -> Callable[[Class], Class]:
    """Let a dataclass, named tuple or Pydantic model be stored under ``tag``.

    The tag and the field names are part of the file format; the class's name and module are not.
    """

    def register(cls: Class) -> Class:
        _CLASSES[tag], _TAGS[cls] = cls, tag
        return cls

    return register


class Encoder:
    """Encodes values as JSON trees, and collects in ``arrays`` the arrays they refer to."""

    def __init__(self) -> None:
        self.arrays: dict[str, np.ndarray] = {}
        self._keys: dict[int, str] = {}

    def encode(self, value: Any) -> Any:
        if type(value) in _TAGS:
            fields = {name: self.encode(field) for name, field in _fields(value).items()}
            return {"object": [_TAGS[type(value)], fields]}
        match value:
            case np.generic():
                return value.item()
            case None | bool() | int() | float() | str():
                return value
            case list():
                return [self.encode(item) for item in value]
            case tuple():
                return {"tuple": self.encode(list(value))}
            case dict():
                return {"dict": [self.encode([key, item]) for key, item in value.items()]}
            case np.ndarray():
                key = self.key_of(array := np.asarray(value, order="C"))
                self.arrays[key] = array
                return {"array": key}
            case sparse.csr_array():
                return {"csr": self.encode([value.data, value.indices, value.indptr, value.shape])}
            case pd.Index():
                return {"index": self.encode([pd.DataFrame({"value": value}), value.name])}
            case pd.Series():
                return {"series": self.encode([value.to_frame("value"), value.name])}
            case pd.DataFrame():
                return {"table": self.encode_table(value)}
        raise TypeError(f"{type(value).__name__} is not storable")

    def key_of(self, array: np.ndarray) -> str:
        """An array that several objects hold is stored once."""
        return self._keys.setdefault(id(array), str(len(self.arrays)))

    def encode_table(self, table: pd.DataFrame) -> Any:
        # Parquet takes only text as column names, so the real ones are kept beside it.
        numbered = table.set_axis([str(number) for number in range(table.shape[1])], axis=1)
        # Floats rarely repeat, and looking for repeats is most of the time that writing them takes.
        others = [str(name) for name in numbered.select_dtypes(exclude="floating")]
        content = np.frombuffer(numbered.to_parquet(use_dictionary=others), dtype=np.uint8)
        return self.encode([content, table.columns.tolist()])


def decode(tree: Any, array: Callable[[str], np.ndarray], version: int) -> Any:
    """Rebuild a value from its JSON tree in some format version, given ``array(key)``."""
    if isinstance(tree, list):
        return [decode(item, array, version) for item in tree]
    if not isinstance(tree, dict):
        return tree
    ((kind, content),) = tree.items()
    if kind == "array":
        return array(content)
    if kind == "object":
        tag, fields = content
        fields = {name: decode(field, array, version) for name, field in fields.items()}
        return _CLASSES[tag](**upgrade(version, tag, fields))
    return _BUILDERS[kind](decode(content, array, version))


def _fields(value: Any) -> dict[str, Any]:
    if isinstance(value, BaseModel):
        return value.model_dump(mode="json")
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    return value._asdict()


def _build_table(content: np.ndarray, columns: list) -> pd.DataFrame:
    threads = content.nbytes > _THREADED_BYTES
    table = pq.ParquetFile(pa.BufferReader(content)).read(use_threads=threads)
    table = table.to_pandas(use_threads=threads)
    for name in table.select_dtypes(object, exclude=str):  # Parquet returns list cells as arrays
        table[name] = table[name].map(lambda c: c.tolist() if isinstance(c, np.ndarray) else c)
    return table.set_axis(columns, axis=1)


_BUILDERS: dict[str, Callable[[list], Any]] = {
    "tuple": tuple,
    "dict": dict,
    "csr": lambda parts: sparse.csr_array(tuple(parts[:3]), shape=parts[3]),
    "index": lambda parts: pd.Index(parts[0]["value"]).rename(parts[1]),
    "series": lambda parts: parts[0]["value"].rename(parts[1]),
    "table": lambda parts: _build_table(*parts),
}
