"""Averages features and training labels along meta-paths, once, before training."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import torch
from scipy import sparse
from torch.nn import functional as F

from hetero_experts.data.channels import ChannelPlan, check_size
from hetero_experts.data.graph import Graph
from hetero_experts.data.metapaths import MetaPath, Step, Walk
from hetero_experts.data.targets import NUM_FOLDS, Targets
from hetero_experts.progress import progress

Operators = dict[Step, sparse.csr_array]
"""For each step, the matrix that takes a node to the weighted mean of its neighbours."""

Channels = dict[str, np.ndarray]
"""For each meta-path's name, a float32 ``[target nodes, width]`` array."""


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
    channels = {}
    with progress("Propagating features", len(widths)) as advance:
        for path, channel in _propagate(plan.feature_paths, operators, features):
            channels[path] = channel
            advance(path.name)
    return {path.name: channels[path] for path in plan.feature_paths}


def propagate_labels(plan: ChannelPlan, operators: Operators, targets: Targets) -> Channels:
    """Compute ``Â_Φ Y`` for each label path. A training node gets only the other folds' labels.

    SeHGNN subtracts just the node's own term. Among the neighbours of a hub, that gap is then the
    one thing that tells training nodes apart, and a network learns to read the label from it.
    """
    widths = [len(targets.classes)] * len(plan.label_paths)
    check_size(plan, targets.num_nodes, widths, "channels.label_hops")

    def spread(given: np.ndarray, weight: float) -> Iterator[tuple[MetaPath, np.ndarray]]:
        known = np.zeros((targets.num_nodes, len(targets.classes)), dtype=np.float32)
        known[targets.rows[given]] = weight * targets.indicators[given]
        return _propagate(plan.label_paths, operators, {plan.node_type: known})

    channels = dict(spread(np.ones(len(targets.rows), dtype=bool), 1))
    with progress("Propagating labels", NUM_FOLDS) as advance:
        for fold in range(NUM_FOLDS):
            rows = targets.rows[targets.folds == fold]
            for path, others in spread(targets.folds != fold, NUM_FOLDS / (NUM_FOLDS - 1)):
                channels[path][rows] = others[rows]
            advance("")
    return {path.name: channels[path] for path in plan.label_paths}


def _row_means(weights: sparse.csr_array) -> sparse.csr_array:
    totals = np.repeat(weights.sum(axis=1), np.diff(weights.indptr))
    return sparse.csr_array((weights.data / totals, weights.indices, weights.indptr), weights.shape)


def _propagate(
    paths: Sequence[MetaPath], operators: Operators, values: Mapping[str, np.ndarray]
) -> Iterator[tuple[MetaPath, np.ndarray]]:
    """Apply each path's factors from the right, reusing the endings that paths share."""
    done: dict[Walk, np.ndarray] = {}
    for path in sorted(paths, key=lambda path: path.steps[::-1]):
        endings = [path.steps[index:] for index in reversed(range(len(path.steps)))]
        done = {ending: done[ending] for ending in endings if ending in done}
        result = values[path.end]
        for ending in endings:
            if ending not in done:
                done[ending] = _multiply(operators[ending[0]], result)
            result = done[ending]
        yield path, result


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
