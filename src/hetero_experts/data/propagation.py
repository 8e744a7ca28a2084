"""Averages features and training labels along meta-paths, once, before training."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import torch
from scipy import sparse
from torch.nn import functional as F

from hetero_experts.data.channels import ChannelPlan, check_size, halves
from hetero_experts.data.graph import Graph
from hetero_experts.data.metapaths import MetaPath, Step, Walk
from hetero_experts.data.reach import follow, row_blocks
from hetero_experts.data.targets import Targets
from hetero_experts.progress import progress

Operators = dict[Step, sparse.csr_array]
"""For each step, the matrix that takes a node to the weighted mean of its neighbours."""

Channels = dict[str, np.ndarray]
"""For each meta-path's name, a float32 ``[target nodes, width]`` array."""

_ROUNDING = 1e-10


def build_operators(graph: Graph, plan: ChannelPlan) -> Operators:
    """Normalise the rows of every relation that the plan walks. Paths stay as their factors."""
    steps = sorted({step for path in plan.feature_paths + plan.label_paths for step in path.steps})
    return {step: _row_means(step.matrix(graph)) for step in steps}


def propagate_features(
    plan: ChannelPlan, operators: Operators, features: Mapping[str, np.ndarray]
) -> Channels:
    """Compute ``Â_Φ X`` for each feature path, from the features of the type at its end."""
    widths = [features[path.end].shape[1] for path in plan.feature_paths]
    remedy = "channels.hops or embeddings.embedding_dim"
    check_size(plan, len(features[plan.node_type]), widths, remedy)
    channels = dict(_propagate(plan.feature_paths, operators, features, "Propagating features"))
    return {path.name: channels[path] for path in plan.feature_paths}


def propagate_labels(plan: ChannelPlan, operators: Operators, targets: Targets) -> Channels:
    """Compute ``Â_Φ Y - diag(Â_Φ) Y`` for each label path.

    The second term removes the walks that return a training node its own label, which a network
    would learn to copy and which no other node has.
    """
    widths = [len(targets.classes)] * len(plan.label_paths)
    check_size(plan, targets.num_nodes, widths, "channels.label_hops")
    known = np.zeros((targets.num_nodes, len(targets.classes)))
    known[targets.rows] = targets.indicators
    exact = {step: operator.astype(np.float64) for step, operator in operators.items()}
    labels = {plan.node_type: known}
    channels = {}
    for path, mixed in _propagate(plan.label_paths, exact, labels, "Propagating labels"):
        others = mixed.copy()
        others[targets.rows] -= _diagonal(path, exact, targets.rows)[:, None] * targets.indicators
        others[others <= _ROUNDING * mixed] = 0  # or the residue would still mark the label
        channels[path] = others.astype(np.float32)
    return {path.name: channels[path] for path in plan.label_paths}


def _row_means(weights: sparse.csr_array) -> sparse.csr_array:
    totals = np.repeat(weights.sum(axis=1), np.diff(weights.indptr))
    return sparse.csr_array((weights.data / totals, weights.indices, weights.indptr), weights.shape)


def _propagate(
    paths: Sequence[MetaPath], operators: Operators, values: Mapping[str, np.ndarray], title: str
) -> Iterator[tuple[MetaPath, np.ndarray]]:
    """Apply each path's factors from the right, reusing the endings that paths share."""
    done: dict[Walk, np.ndarray] = {}
    with progress(title, len(paths)) as advance:
        for path in sorted(paths, key=lambda path: path.steps[::-1]):
            endings = [path.steps[index:] for index in reversed(range(len(path.steps)))]
            done = {ending: done[ending] for ending in endings if ending in done}
            result = values[path.end]
            for ending in endings:
                if ending not in done:
                    done[ending] = _multiply(operators[ending[0]], result)
                result = done[ending]
            yield path, result
            advance(path.name)


def _multiply(operator: sparse.csr_array, dense: np.ndarray) -> np.ndarray:
    """``operator @ dense``, by the kernel that is several times faster at it than SciPy's."""
    return F.embedding_bag(
        torch.from_numpy(operator.indices),
        torch.from_numpy(dense),
        torch.from_numpy(operator.indptr),
        mode="sum",
        per_sample_weights=torch.from_numpy(operator.data),
        include_last_offset=True,
    ).numpy()


def _diagonal(path: MetaPath, operators: Operators, rows: np.ndarray) -> np.ndarray:
    """``diag(Â_Φ)`` at ``rows``, from the path's two halves and without their product."""
    outward, inward = halves(path)
    left = [operators[step] for step in outward]
    if not inward:
        return left[0].diagonal()[rows]
    right = [operators[step.back].T.tocsr() for step in inward]
    return np.concatenate(
        [
            follow(left, block).multiply(follow(right, block)).sum(axis=1)
            for larger in row_blocks(rows, left)
            for block in row_blocks(larger, right)
        ]
    )
