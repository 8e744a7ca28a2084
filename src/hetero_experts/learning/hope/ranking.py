"""Finds each source's likeliest new targets, a block of sources at a time."""

import numpy as np
import pandas as pd

from hetero_experts.data.channels.pair_walks import pair_channels
from hetero_experts.data.graphs.graph import Graph, Relation
from hetero_experts.data.metapaths.paths import Step
from hetero_experts.data.tasks.pairs import Pairs
from hetero_experts.learning.hope.inputs import Prepared
from hetero_experts.learning.hope.link_model import LinkModel
from hetero_experts.progress import progress

_BLOCK_PAIRS = 500_000


def best_targets(
    model: LinkModel,
    prepared: Prepared,
    graph: Graph,
    relation: Relation,
    sources: np.ndarray,
    k: int,
) -> tuple[Pairs, np.ndarray]:
    """Return up to ``k`` pairs for each distinct source, best first, and their logits.

    A source's own edges are left out. Within one type, so are their opposites and the source.
    """
    edges, sources = Step(relation).matrix(graph), pd.unique(sources)
    targets = np.arange(edges.shape[1])
    scorer = model.scorer(prepared, sources, targets)
    size = max(1, _BLOCK_PAIRS // len(targets))
    blocks = np.split(sources, range(size, len(sources), size))
    found = []
    with progress("Ranking targets", len(blocks)) as advance:
        for block in blocks:
            pairs = Pairs.of(block.repeat(len(targets)), np.tile(targets, len(block)), true=False)
            channels = pair_channels(prepared.plan, prepared.operators, pairs)
            logits = scorer.logits(pairs, channels).numpy().reshape(len(block), len(targets))
            logits[edges[block].nonzero()] = -np.inf
            if relation.source == relation.target:
                logits[np.arange(len(block)), block] = -np.inf
            best = np.argsort(-logits, axis=1, kind="stable")[:, :k]
            chosen = (best + len(targets) * np.arange(len(block))[:, None]).ravel()
            chosen = chosen[np.isfinite(logits.ravel()[chosen])]
            found.append((pairs[chosen], logits.ravel()[chosen]))
            advance("")
    return Pairs.join(*(each[0] for each in found)), np.concatenate([each[1] for each in found])
