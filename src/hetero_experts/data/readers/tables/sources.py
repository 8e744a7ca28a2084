"""Finds a table's files and reads the wanted columns from them."""

import glob
import importlib.util
import io
from pathlib import Path
from typing import IO

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from hetero_experts.data.readers.compression import unpacked
from hetero_experts.data.readers.faults import reading
from hetero_experts.data.readers.limits import check_cells
from hetero_experts.data.readers.tables.delimited import read_delimited
from hetero_experts.data.readers.tables.headers import find_columns
from hetero_experts.data.readers.tables.spec import Table
from hetero_experts.data.readers.tables.workbooks import read_workbook
from hetero_experts.errors import InputError

_FORMATS = {
    **dict.fromkeys([".parquet", ".pq"], "parquet"),
    **dict.fromkeys([".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"], "excel"),
}


def find_files(table: Table, folder: Path) -> list[Path]:
    """Return the files that a table's paths and patterns name, each once."""
    if table.package:
        folder = _package_folder(table.package)
    found: list[Path] = []
    for name in table.file:
        pattern = Path(name.replace("\\", "/")).expanduser()
        matches = [pattern]
        if not (folder / pattern).is_file():
            matches = sorted(map(Path, glob.glob(str(pattern), root_dir=folder, recursive=True)))  # noqa: PTH207
        files = [(folder / match).resolve() for match in matches if (folder / match).is_file()]
        if not files:
            raise InputError(f"There is no file {folder / pattern}.")
        found += files
    return list(dict.fromkeys(found))


def read_file(path: Path, table: Table, columns: list[str]) -> pd.DataFrame:
    """Read some columns of one file, under the names that ``columns`` gives them."""
    with reading(path):
        if not path.stat().st_size:
            raise InputError("the file is empty.")
        if _is_bare_parquet(path, table):
            return _read_parquet(path, columns)
        with unpacked(path) as source:
            format = table.format or _FORMATS.get(source.suffix, "csv")
            if format == "csv":
                return read_delimited(source, table, columns)
            content = io.BytesIO(source.stream.read())
        if format == "excel":
            return read_workbook(content, table, columns)
        return _read_parquet(content, columns)


def _package_folder(name: str) -> Path:
    # Finding a top-level package does not import it; finding a dotted name would.
    spec = importlib.util.find_spec(name) if name.isidentifier() else None
    if spec is None or not spec.submodule_search_locations:
        raise InputError(f"There is no installed top-level package {name!r}.")
    return Path(next(iter(spec.submodule_search_locations)))


def _is_bare_parquet(path: Path, table: Table) -> bool:
    """A name such as ``a.parquet.gz`` may mean only that the columns inside are compressed."""
    formats = [table.format] if table.format else map(_FORMATS.get, map(str.lower, path.suffixes))
    with path.open("rb") as file:
        return "parquet" in formats and file.read(4) == b"PAR1"


def _read_parquet(source: Path | IO[bytes], columns: list[str]) -> pd.DataFrame:
    with pq.ParquetFile(source) as file:
        header = file.schema_arrow.names
        names = [header[place] for place in find_columns(header, columns)]
        check_cells(_count_values(file.metadata, names))
        content = file.read(list(dict.fromkeys(names)))
    frame = content.to_pandas(ignore_metadata=True, types_mapper=_exact_integers)
    frame = frame.astype(dict.fromkeys(frame.select_dtypes("category"), object)).infer_objects()
    return frame[names].set_axis(columns, axis=1)


def _count_values(metadata: pq.FileMetaData, names: list[str]) -> int:
    """Each item of a list counts."""
    leaves = (metadata.schema.column(place).path for place in range(metadata.num_columns))
    starts = tuple(f"{name}." for name in names)
    wanted = [place for place, path in enumerate(leaves) if f"{path}.".startswith(starts)]
    groups = map(metadata.row_group, range(metadata.num_row_groups))
    return sum(group.column(place).num_values for group in groups for place in wanted)


def _exact_integers(kind: pa.DataType) -> pd.ArrowDtype | None:
    """Whole numbers with blanks must not become floats, which would round long ids."""
    return pd.ArrowDtype(kind) if pa.types.is_integer(kind) else None
