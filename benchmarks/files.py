"""Writes generated data sets as the files that a user would have."""

import gzip
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv

from hetero_experts.data.tasks.dataset import Dataset

# ogbn-mag's shares of training and validation papers.
_CUTS = np.cumsum([629_571, 64_879]) / 736_389


def write_ogb(data: Dataset, folder: Path) -> Path:
    """Write a graph of papers in ogbn-mag's layout."""

    def write(name: str, table: pd.DataFrame, header: bool = False) -> None:
        (path := folder / f"{name}.csv.gz").parent.mkdir(parents=True, exist_ok=True)
        columns = pa.Table.from_pandas(table.rename(columns=str), preserve_index=False)
        with gzip.open(path, "wb", compresslevel=1) as file:
            csv.write_csv(columns, file, csv.WriteOptions(include_header=header))

    graph = data.whole
    write("raw/num-node-dict", pd.DataFrame([{k: len(v) for k, v in graph.ids.items()}]), True)
    for relation, matrix in graph.edges.items():
        ends = pd.DataFrame(np.column_stack(matrix.nonzero()))
        write(f"raw/relations/{'___'.join(relation)}/edge", ends)
    features = pd.DataFrame(graph.attributes["paper"].toarray().round(4))
    write("raw/node-feat/paper/node-feat", features)
    write("raw/node-label/paper/node-label", data.labels("all").to_frame())
    parts = np.split(np.arange(len(features)), (_CUTS * len(features)).astype(int))
    for name, rows in zip(("train", "valid", "test"), parts, strict=True):
        write(f"split/time/paper/{name}", pd.DataFrame(rows))
    return folder


def write_tables(data: Dataset, folder: Path, suffix: str = "parquet") -> Path:
    """Write the edges and any labels as Parquet, or as CSV with text ids. Return the graph.yml."""

    def write(name: str, table: pd.DataFrame) -> str:
        if suffix == "csv":
            ("id" + table.astype(str)).to_csv(folder / f"{name}.csv", index=False)
        else:
            table.to_parquet(folder / f"{name}.parquet", index=False)
        return f"{name}.{suffix}"

    folder.mkdir(parents=True, exist_ok=True)
    spec: dict = {"edges": []}
    for number, (relation, matrix) in enumerate(data.whole.edges.items()):
        file = write(f"edges{number}", pd.DataFrame(dict(zip("ab", matrix.nonzero(), strict=True))))
        source, target = (
            {"type": relation.source, "column": "a"},
            {"type": relation.target, "column": "b"},
        )
        spec["edges"].append(
            {"file": file, "name": relation.name, "source": source, "target": target}
        )
    if data.task.kind == "link":
        spec["task"] = {"link": {"relation": data.task.relation.name}}
    else:
        file = write("nodes", data.labels("all").rename_axis("id").reset_index(name="label"))
        spec["nodes"] = {data.node_type: {"file": file, "id": "id"}}
        spec["task"] = {"classify": {"type": data.node_type, "label": "label"}}
    (folder / "graph.yml").write_text(json.dumps(spec))
    return folder / "graph.yml"
