"""Finds each source's likeliest new targets, a block of sources at a time."""

import numpy as np
import pandas as pd
from scipy import special

from hetero_experts.data.graphs.graph import Graph, Relation
from hetero_experts.data.metapaths.paths import steps_between
from hetero_experts.data.tasks.pairs import Pairs
from hetero_experts.errors import InputError
from hetero_experts.learning.hope.inputs import Prepared
from hetero_experts.learning.hope.link_model import Scorer
from hetero_experts.progress import progress

_BLOCK_PAIRS = 500_000


def best_targets(
    scorer: Scorer,
    prepared: Prepared,
    graph: Graph,
    relation: Relation,
    sources: np.ndarray,
    k: int,
) -> pd.DataFrame:
    """Up to ``k`` rows for each distinct source: ``source``, ``target``, ``probability``, ``rank``.

    As in training, no pair is one that any relation links, or a node with itself.
    """
    if isinstance(k, bool) or not isinstance(k, int | np.integer) or k < 1:
        raise InputError(f"k must be a whole number of at least 1, not {k!r}.")
    sources, targets = pd.unique(sources), np.arange(len(graph.ids[relation.target]))
    direct = steps_between(graph, relation.source, relation.target)
    size = max(1, _BLOCK_PAIRS // len(targets))
    blocks = np.split(sources, range(size, len(sources), size))
    found = []
    with progress("Ranking targets", len(blocks)) as advance:
        for block in blocks:
            pairs = Pairs.of(block.repeat(len(targets)), np.tile(targets, len(block)), true=False)
            channels = prepared.walks(pairs)
            logits = scorer.logits(pairs, channels).numpy().reshape(len(block), len(targets))
            for step in direct:
                logits[step.matrix(graph)[block].nonzero()] = -np.inf
            if relation.source == relation.target:
                logits[np.arange(len(block)), block] = -np.inf
            chosen = _highest(logits, k)
            found.append((pairs[chosen], logits.ravel()[chosen]))
            advance("")
    table = Pairs.join(*(each[0] for each in found)).to_frame(graph, relation)
    table["probability"] = special.expit(np.concatenate([each[1] for each in found], dtype=float))
    return table.assign(rank=table.groupby("source").cumcount() + 1)


def _highest(values: np.ndarray, k: int) -> np.ndarray:
    """The flat positions of each row's ``k`` highest finite values, in order. Ties keep theirs."""
    place = max(0, values.shape[1] - k)
    least = np.partition(values, place, axis=1)[:, [place]]
    rows, columns = np.nonzero((values >= least) & np.isfinite(values))
    order = np.lexsort((-values[rows, columns], rows))
    ranks = np.arange(len(rows)) - rows.searchsorted(rows)
    return (rows * values.shape[1] + columns)[order[ranks < k]]
