"""Reads the Yelp graph of the HIN data sets: tab-separated pairs of ids, and a third column.

A business's categories are its labels, and so stay out of the graph. A rating counts as a link,
whatever its stars.
"""

from pathlib import Path

import numpy as np
import pandas as pd

from hetero_experts.data.graphs.graph import Graph
from hetero_experts.data.readers.faults import reading
from hetero_experts.data.tasks.dataset import Dataset
from hetero_experts.data.tasks.nodes import NodeTask, TaskKind
from hetero_experts.errors import InputError

_LABELS = "business_category.dat"
_EDGES = {
    ("business", "in", "city"): "business_city.dat",
    ("user", "rated", "business"): "user_business.dat",
    ("user", "received", "compliment"): "user_compliment.dat",
    ("user", "knows", "user"): "user_user.dat",
}


def recognises(path: Path) -> bool:
    """Whether this is a folder with the category file."""
    return (path / _LABELS).is_file()


def files(path: Path) -> list[Path]:
    """List the label and edge files, all of which must be present."""
    wanted = [path / name for name in (_LABELS, *_EDGES.values())]
    if missing := [file.name for file in wanted if not file.is_file()]:
        raise InputError(f"{path} lacks {', '.join(missing)}.")
    return wanted


def task_kind(path: Path) -> TaskKind:
    """A business has one category or several."""
    return "multi-label"


def read(path: Path) -> Dataset:
    """Read the graph and the categories."""
    categories, *pairs = map(_pairs, files(path))
    labels = categories.groupby(0)[1].agg(lambda classes: sorted(set(classes.tolist())))
    businesses = pd.DataFrame(index=labels.index)
    edges = dict(zip(_EDGES, pairs, strict=True))
    graph = Graph.from_frames({"business": businesses}, edges, unlisted="add")
    return Dataset(graph, NodeTask("business", labels.rename(None).rename_axis(None)))


def _pairs(file: Path) -> pd.DataFrame:
    with reading(file):
        return pd.read_csv(file, sep="\t", header=None, usecols=[0, 1], dtype=np.int64)
