"""Oversized input is refused by name, in a process that may take only 3 GB."""

import bz2
import gzip
import json
import lzma
import os
import struct
import subprocess
import sys
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import hetero_experts as hx
from tests.data.readers.support import mag, under

SPEC = "nodes: {item: {file: %s, id: id}}\ntask: {pretrain: {type: item}}"
ROWS = b"a,1\n" * 250_000  # a megabyte
READ_ALL = """
import json, resource, sys
resource.setrlimit(resource.RLIMIT_AS, (3 * 10**9,) * 2)
import hetero_experts as hx
for path in sys.argv[1:]:
    try:
        hx.load_dataset(path)
    except hx.InputError as error:
        print(json.dumps([path, str(error)]))
"""


def table(folder, name, content=None):
    if content is not None:
        (folder / name).write_bytes(content)
    (folder / "graph.yml").write_text(SPEC % name)
    return folder / "graph.yml"


def bomb(suffix, compress):
    """Ten gigabytes of long rows, as one stream after another."""
    rows = (b"a," + b"1" * 997 + b"\n") * 5000
    return lambda folder: table(
        folder, f"t.csv{suffix}", compress(b"id,x\n") + compress(rows) * 2000
    )


def zip_that_declares(path, name):
    """The size in a zip's directory is the most that its member can yield."""
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(name, b"id,x\n" + ROWS)
    content = bytearray(path.read_bytes())
    struct.pack_into("<I", content, content.rindex(b"PK\x01\x02") + 24, 4 * 10**9)
    path.write_bytes(content)
    return path


def sparse_file(size, head):
    def write(folder):
        path = table(folder, "t.csv", head)
        os.truncate(folder / "t.csv", size)
        return path

    return write


def parquet(folder):
    ones = pa.table({"id": np.ones(10**7, dtype=np.int8)})
    with pq.ParquetWriter(folder / "t.parquet", ones.schema) as writer:
        for _ in range(10):
            writer.write_table(ones)
    return table(folder, "t.parquet")


def repeated_text(folder):
    texts = pa.DictionaryArray.from_arrays(np.zeros(20_000, dtype=np.int32), ["x" * 500_000])
    pq.write_table(pa.table({"id": texts}), folder / "t.parquet", store_schema=False)
    return table(folder, "t.parquet")


def stray_cell(folder):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["A2"], book.active["XFD1048576"] = "id", "a", "x"
    book.save(folder / "t.xlsx")
    return table(folder, "t.xlsx")


def spec(text):
    def write(folder):
        (folder / "graph.yml").write_text(text)
        return folder / "graph.yml"

    return write


def ogb(changes):
    def write(folder):
        for name, content in under("mag", mag() | changes).items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content)
        return folder / "mag"

    return write


ALIASES = "a0: &a0 x\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(12))
UNPACKS, MEMORY = "unpacks to over 250 times", "GB of memory"
CASES = {
    "gzip": (bomb(".gz", gzip.compress), UNPACKS),
    "bzip2": (bomb(".bz2", lambda content: bz2.compress(content, 1)), UNPACKS),
    "xz": (bomb(".xz", lambda content: lzma.compress(content, preset=1)), UNPACKS),
    "zstd": (bomb(".zst", lambda content: pa.compress(content, "zstd", asbytes=True)), UNPACKS),
    "zipped table": (lambda f: table(f, zip_that_declares(f / "t.zip", "t.csv").name), UNPACKS),
    "zipped benchmark": (lambda f: zip_that_declares(f / "hgb.zip", "node.dat"), UNPACKS),
    "packed workbook": (lambda f: table(f, zip_that_declares(f / "t.xlsx", "a").name), UNPACKS),
    "huge file": (sparse_file(10**11, b"id,x\n"), MEMORY),
    "many rows": (sparse_file(10**9, b"id,x\n" + ROWS * 3), MEMORY),
    "endless line": (sparse_file(10**9, b"id,x\n"), "a line has over 2,000,000 characters"),
    "parquet": (parquet, MEMORY),
    "repeated text": (repeated_text, MEMORY),
    "stray cell": (stray_cell, "spans over 100 million cells"),
    "long graph.yml": (spec("#" * 2_000_000), "over 1,000,000 bytes"),
    "aliases": (spec(ALIASES), "over 200,000 values"),
    "an alias of itself": (spec("a: &a [*a]"), "over 200,000 values"),
    "deep graph.yml": (spec("[" * 5000), "nested too deeply"),
    "ogb's counts": (
        ogb({"raw/num-node-dict.csv.gz": gzip.compress(b"author,paper\n9000000000,4\n")}),
        MEMORY,
    ),
}


@pytest.mark.skipif(sys.platform != "linux", reason="needs a cap on memory")
def test_oversized_input_is_refused_with_its_cause(tmp_path):
    paths = {}
    for name, (write, _) in CASES.items():
        (tmp_path / name).mkdir()
        paths[name] = str(write(tmp_path / name))
    done = subprocess.run([sys.executable, "-c", READ_ALL, *paths.values()], capture_output=True)
    assert done.returncode == 0, done.stderr
    messages = dict(map(json.loads, done.stdout.splitlines()))
    for name, (_, cause) in CASES.items():
        assert cause in messages[paths[name]], name
        assert name in messages[paths[name]]


def test_a_label_for_each_of_very_many_nodes_is_refused():
    ids = np.arange(10**6)
    graph = hx.Graph.from_frames({"item": pd.DataFrame(index=ids)})
    with pytest.raises(hx.InputError, match="Merge the 1,000,000 classes"):
        hx.NodeClassifier(validation=0).fit(graph, "item", pd.Series(ids))
