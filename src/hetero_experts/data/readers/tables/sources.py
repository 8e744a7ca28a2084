"""Finds a table's files and reads the wanted columns from them."""

import glob
import importlib.util
import io
from pathlib import Path
from typing import IO

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from hetero_experts.data.memory import check_memory
from hetero_experts.data.readers.compression import unpacked
from hetero_experts.data.readers.faults import reading
from hetero_experts.data.readers.limits import check_cells, check_content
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
    metadata = pq.read_metadata(source)
    schema = metadata.schema.to_arrow_schema()
    names = [schema.names[place] for place in find_columns(schema.names, columns)]
    chunks = _chunks(metadata, names)
    check_cells(sum(chunk.num_values for chunk in chunks))
    check_content(sum(chunk.total_uncompressed_size for chunk in chunks))
    texts = [field.name for field in schema if field.type in (pa.string(), pa.large_string())]
    with pq.ParquetFile(source, metadata=metadata, read_dictionary=texts) as file:
        content = file.read(list(dict.fromkeys(names)))
    for place, name in enumerate(content.column_names):
        if name in texts:
            content = content.set_column(place, name, _written_out(content[name]))
    frame = content.to_pandas(ignore_metadata=True, types_mapper=_exact_integers)
    frame = frame.astype(dict.fromkeys(frame.select_dtypes("category"), object)).infer_objects()
    return frame[names].set_axis(columns, axis=1)


def _chunks(metadata: pq.FileMetaData, names: list[str]) -> list[pq.ColumnChunkMetaData]:
    """All the stored parts of these columns."""
    leaves = (metadata.schema.column(place).path for place in range(metadata.num_columns))
    starts = tuple(f"{name}." for name in names)
    wanted = [place for place, path in enumerate(leaves) if f"{path}.".startswith(starts)]
    groups = map(metadata.row_group, range(metadata.num_row_groups))
    return [group.column(place) for group in groups for place in wanted]


def _written_out(texts: pa.ChunkedArray) -> pa.ChunkedArray:
    """A file holds a repeated text once, so its size says nothing of the column's."""
    lengths = (pc.binary_length(each.dictionary).take(each.indices) for each in texts.chunks)
    check_memory(sum(pc.sum(each).as_py() or 0 for each in lengths), "Leave out its longest texts")
    parts = [each.dictionary.cast(pa.large_string()).take(each.indices) for each in texts.chunks]
    return pa.chunked_array(parts, pa.large_string())


def _exact_integers(kind: pa.DataType) -> pd.ArrowDtype | None:
    """Whole numbers with blanks must not become floats, which would round long ids."""
    return pd.ArrowDtype(kind) if pa.types.is_integer(kind) else None
