"""Generates typed graphs with power-law degrees and a class that the edges tell, at any size.

Every node belongs to a hidden community. An edge stays within its source's community with some
chance, and otherwise goes anywhere. Both ends are drawn by a popularity that falls with a power of
the node's rank. Rows are in random order, so they say nothing about either.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from hetero_experts.data.graphs.graph import Graph, Relation
from hetero_experts.data.tasks.dataset import Dataset
from hetero_experts.data.tasks.links import LinkTask
from hetero_experts.data.tasks.nodes import NodeTask
from hetero_experts.errors import InputError, lookup
from hetero_experts.progress import progress

_SKEW = 2.0  # ranks are drawn as u ** _SKEW, which gives degrees the exponent 3
_HOMOPHILY = 0.5
_SIGNAL = 0.15  # the spread of the classes' mean attributes, in noise of spread 1
_BLOCK_EDGES = 4_000_000
_MOST_DENSITY = 0.25
_FEWEST_NODES = 8


class Shape(NamedTuple):
    """A graph's sizes at full scale.

    Attributes:
        nodes: The count of each type. The first is classified, and has the attributes.
        edges: The count of each relation, written as ``source name target``.
        classes: The number of communities.
        attributes: Their width, if there are any.
        link: The relation to predict instead of the classes, if any.
    """

    nodes: dict[str, int]
    edges: dict[str, int]
    classes: int
    attributes: int = 0
    link: str | None = None


# The totals are those of HOPE's Table 1, with each edge counted once; DBLP's edges are its owners'
# count. Only ogbn-mag's division into types and relations is the real one.
SHAPES = {
    "freebase": Shape(
        {"book": 40_402, "film": 19_427, "music": 82_351, "person": 17_641, "place": 20_277},
        {
            "book cites book": 200_000,
            "book filmed film": 40_000,
            "person writes book": 120_000,
            "book set_in place": 70_000,
            "music in film": 130_000,
            "person makes music": 300_000,
            "person acts film": 197_688,
        },
        classes=7,
    ),
    "mag": Shape(
        {"paper": 736_389, "author": 1_134_649, "institution": 8_740, "field": 59_965},
        {
            "author affiliated_with institution": 1_043_998,
            "author writes paper": 7_145_660,
            "paper cites paper": 5_416_271,
            "paper has_topic field": 7_505_078,
        },
        classes=349,
        attributes=128,
    ),
    "dblp": Shape(
        {"author": 1_766_361, "phrase": 217_557, "venue": 5_076, "year": 83},
        {
            "author works_with author": 20_000_000,
            "author cites author": 40_000_000,
            "author studies phrase": 170_000_000,
            "author publishes_in venue": 8_000_000,
            "author active_in year": 7_940_913,
            "phrase occurs_with phrase": 30_000_000,
        },
        classes=13,
    ),
    "yelp": Shape(
        {"business": 7_474, "phrase": 74_943, "location": 39, "stars": 9},
        {
            "business described_by phrase": 2_654_313,
            "business in location": 7_474,
            "business rated stars": 7_474,
            "phrase occurs_with phrase": 27_873_414,
        },
        classes=16,
        link="business described_by phrase",
    ),
    "papers": Shape(
        {"paper": 1_000_000, "author": 500_000, "venue": 2_000},
        {"paper by author": 3_000_000, "paper in venue": 1_000_000},
        classes=4,
    ),
}


def generate(shape: str | Shape = "mag", scale: float = 1.0, seed: int = 0) -> Dataset:
    """Generate a data set.

    Args:
        shape: ``freebase``, ``mag``, ``dblp``, ``yelp``, ``papers``, or sizes of your own.
        scale: Multiplies the nodes and the edges. No relation links over a quarter of its pairs.
        seed: The same one gives the same data set.
    """
    shape = lookup(SHAPES, shape, "shape") if isinstance(shape, str) else shape
    if not scale > 0:
        raise InputError(f"The scale must be above 0, not {scale}.")
    rng = np.random.default_rng(seed)
    counts = {name: max(round(scale * n), min(n, _FEWEST_NODES)) for name, n in shape.nodes.items()}
    rows = {name: rng.permutation(count).astype(np.int32) for name, count in counts.items()}
    edges = {}
    with progress("Generating edges", len(shape.edges)) as advance:
        for name, count in shape.edges.items():
            relation = Relation(*name.split())
            ends = rows[relation.source], rows[relation.target]
            edges[relation] = _relation(*ends, round(scale * count), shape.classes, rng)
            advance(name)

    target = next(iter(counts))
    classes, attributes = rows[target].argsort() % shape.classes, {}
    if shape.attributes:
        means = _SIGNAL * rng.standard_normal((shape.classes, shape.attributes), dtype=np.float32)
        values = rng.standard_normal((len(classes), shape.attributes), dtype=np.float32)
        attributes[target] = sparse.csr_array(values + means[classes])
    graph = Graph({name: pd.Index(np.arange(n)) for name, n in counts.items()}, edges, attributes)
    if shape.link:
        return Dataset(graph, LinkTask(Relation(*shape.link.split())))
    return Dataset(graph, NodeTask(target, pd.Series(classes, graph.ids[target])))


def _relation(
    sources: np.ndarray, targets: np.ndarray, count: int, classes: int, rng: np.random.Generator
) -> sparse.csr_array:
    """Draw distinct edges, given each end's rows by rank. A rank's remainder is its community."""
    ranks, width = sources.argsort(), len(targets)
    popularity = np.diff(np.linspace(0, 1, len(sources) + 1) ** (1 / _SKEW))[ranks]
    count = int(min(count, _MOST_DENSITY * len(sources) * width))
    blocks = np.array_split(np.arange(len(sources)), min(count // _BLOCK_EDGES + 1, len(sources)))
    quotas = rng.multinomial(count, [popularity[block].sum() for block in blocks])
    parts = []
    for block, quota in zip(blocks, quotas.clip(max=len(blocks[-1]) * width // 2), strict=True):
        cells, chances = np.zeros(0, dtype=np.int64), popularity[block] / popularity[block].sum()
        while missing := quota - len(cells):
            starts = np.arange(len(block)).repeat(rng.multinomial(missing, chances))
            ends = (width * rng.random(missing) ** _SKEW).astype(np.int64)
            within = (ends - ends % classes + ranks[block][starts] % classes) % width
            ends = np.where(rng.random(missing) < _HOMOPHILY, within, ends)
            # Timsort merges the sorted cells with the new ones in linear time.
            cells = np.sort(
                np.append(cells, np.sort(starts * width + targets[ends])), kind="stable"
            )
            cells = cells[np.diff(cells, prepend=-1) > 0]
        offsets = cells.searchsorted(width * np.arange(len(block) + 1)).astype(np.int32)
        entries = np.ones(len(cells), dtype=np.float32), (cells % width).astype(np.int32), offsets
        parts.append(sparse.csr_array(entries, shape=(len(block), width)))
    return sparse.vstack(parts, format="csr")
