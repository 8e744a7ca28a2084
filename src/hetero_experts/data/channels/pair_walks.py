"""A link task's label channels: how the known edges already connect the two ends of a pair."""

from itertools import groupby

import numpy as np
from scipy import sparse

from hetero_experts.data.channels.plan import ChannelPlan
from hetero_experts.data.channels.propagation import Channels, Operators
from hetero_experts.data.metapaths.operators import spmm
from hetero_experts.data.metapaths.reach import follow
from hetero_experts.data.tasks.pairs import Pairs
from hetero_experts.progress import progress

_BLOCK_CELLS = 8_000_000
_LOOKUPS_AT_ONCE = 1_000_000
# About how many times faster a product is than as many separate look-ups.
_PRODUCT_SPEEDUP = 50
# A walk's chance counts on a log scale from this multiple of a uniform guess upwards.
_RESOLUTION = 0.01


def last_steps(plan: ChannelPlan, operators: Operators) -> Operators:
    """The transposed operator of each label path's last step."""
    steps = {path.steps[-1] for path in plan.label_paths}
    return {step: operators[step].T.tocsr() for step in steps}


def pair_channels(
    plan: ChannelPlan, operators: Operators, pairs: Pairs, arriving: Operators | None = None
) -> Channels:
    """For each label path, the chance that a random walk from the source ends at the target.

    Two more channels hold the degrees of the source and of the target. All are on a log scale.
    ``arriving`` is the result of :func:`last_steps`, which many calls can share.
    """
    arriving, channels = arriving or last_steps(plan, operators), {}
    paths = sorted(plan.label_paths, key=lambda path: path.steps[:-1])
    with progress("Walking between pairs", len(paths)) as advance:
        for beginning, group in groupby(paths, key=lambda path: path.steps[:-1]):
            members = list(group)
            lasts = [arriving[path.steps[-1]] for path in members]
            chances = _chances([operators[step] for step in beginning], lasts, pairs)
            for path, chance in zip(members, chances, strict=True):
                channels[path.name] = np.log1p(chance * (lasts[0].shape[0] / _RESOLUTION))[:, None]
                advance(path.name)
    channels = {path.name: channels[path.name] for path in plan.label_paths}
    ends = {"source": (0, pairs.sources), "target": (-1, pairs.targets)}
    for role, (end, rows) in ends.items():
        steps = [step for step in plan.degree_steps if step.start == plan.node_types[end]]
        if degrees := [np.diff(operators[step].indptr)[rows] for step in steps]:
            channels[f"{role} degrees"] = np.log1p(np.stack(degrees, axis=1), dtype=np.float32)
    return channels


def _chances(
    beginning: list[sparse.csr_array], lasts: list[sparse.csr_array], pairs: Pairs
) -> np.ndarray:
    """Walk from a block of sources up to the last step, and meet each target's neighbours there."""
    sources, source_of = np.unique(pairs.sources, return_inverse=True)
    order = np.argsort(source_of, kind="stable")
    size = max(1, _BLOCK_CELLS // max(matrix.shape[1] for matrix in [*beginning, lasts[0].T]))
    starts = np.arange(0, len(sources), size)
    blocks = np.split(order, np.searchsorted(source_of[order], starts[1:]))
    chances = np.zeros((len(lasts), len(pairs)), dtype=np.float32)
    for start, block in zip(starts, blocks, strict=False):
        reached = follow(beginning, sources[start : start + size]).toarray()
        for chance, last in zip(chances, lasts, strict=True):
            chance[block] = _arrive(reached, last, source_of[block] - start, pairs.targets[block])
    return chances


def _arrive(
    reached: np.ndarray, last: sparse.csr_array, sources: np.ndarray, targets: np.ndarray
) -> np.ndarray:
    """Some entries of ``reached @ last.T``: one by one if they are few, or else from the whole."""
    lookups = np.diff(last.indptr)[targets].sum()
    if lookups > last.nnz * len(reached) / _PRODUCT_SPEEDUP:
        return spmm(last, np.ascontiguousarray(reached.T))[targets, sources]

    def look_up(part: np.ndarray) -> np.ndarray:
        """Each target's row is shifted to where its source's lies among all of ``reached``."""
        arriving = last[targets[part]]
        shifts = (sources[part] * reached.shape[1]).astype(arriving.indices.dtype)
        arriving.indices += np.repeat(shifts, np.diff(arriving.indptr))
        arriving.resize(len(part), reached.size)
        return arriving @ reached.ravel()

    parts = np.array_split(np.arange(len(targets)), lookups // _LOOKUPS_AT_ONCE + 1)
    return np.concatenate([look_up(part) for part in parts])
