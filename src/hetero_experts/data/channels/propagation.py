"""Averages features and labels along meta-paths and over subgraphs, once, before training."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from scipy import sparse

from hetero_experts.data.channels.plan import FEWER_FEATURES, FEWER_LABELS, ChannelPlan, check_size
from hetero_experts.data.channels.subgraphs import Subgraph
from hetero_experts.data.graphs.graph import Graph
from hetero_experts.data.metapaths.operators import row_normalise, spmm
from hetero_experts.data.metapaths.paths import MetaPath, Step, Steps
from hetero_experts.data.tasks.targets import NUM_FOLDS, Targets
from hetero_experts.errors import InputError
from hetero_experts.progress import progress
from hetero_experts.storage import spill

Operators = dict[Step, sparse.csr_array]
"""For each step, the matrix that takes a node to the weighted mean of its neighbours."""

Channels = dict[str, np.ndarray]
"""For each meta-path's or subgraph's name, a float32 ``[nodes or pairs, width]`` array.

Large ones are memory-mapped.
"""


def build_operators(graph: Graph, plan: ChannelPlan) -> Operators:
    """Normalise the rows of every relation that the plan walks. Paths stay as their factors."""
    return {step: row_normalise(step.matrix(graph)) for step in plan.steps}


def propagate_features(
    plan: ChannelPlan, operators: Operators, features: Mapping[str, np.ndarray]
) -> Channels:
    """Compute ``Â_Φ X`` for each feature path, and each subgraph's hops side by side."""
    widest = max(array.shape[1] for array in features.values())
    cells = sum(len(features[p.start]) * features[p.end].shape[1] for p in plan.feature_paths)
    cells += sum(len(features[each.start]) * (each.hops + 1) * widest for each in plan.subgraphs)
    check_size(plan, cells, FEWER_FEATURES)
    names = [path.name for path in plan.feature_paths] + [each.name for each in plan.subgraphs]
    channels = {}
    with progress("Propagating features", len(names)) as advance:
        for path, channel in _propagate(plan.feature_paths, operators, features):
            channels[path.name] = spill(channel)
            advance(path.name)
        for subgraph in plan.subgraphs:
            channels[subgraph.name] = spill(_average_over(subgraph, operators, features, widest))
            advance(subgraph.name)
    return {name: channels[name] for name in names}


def propagate_labels(
    plan: ChannelPlan, operators: Operators, targets: Targets, guesses: np.ndarray | None = None
) -> Channels:
    """Compute ``Â_Φ Y`` for each label path. A node with a label gets only the other folds'.

    SeHGNN subtracts just the node's own term. Among the neighbours of a hub, that gap is then the
    one thing that tells training nodes apart, and a network learns to read the label from it.

    Args:
        plan: Has the label paths.
        operators: Their steps.
        targets: The training labels.
        guesses: Every node's probabilities, which stand in for the labels that are unknown.
    """
    shape = targets.num_nodes, len(targets.classes)
    check_size(plan, len(plan.label_paths) * shape[0] * shape[1], FEWER_LABELS)
    known = np.zeros(shape, dtype=np.float32) if guesses is None else guesses.copy()
    known[targets.rows] = targets.indicators
    rows, folds = targets.rows, targets.folds
    if guesses is not None:
        if targets.node_folds is None:
            raise InputError("The stored labels lack the folds of hope.stages. Rerun ingestion.")
        rows, folds = np.arange(targets.num_nodes), targets.node_folds

    everyone = _propagate(plan.label_paths, operators, {plan.node_type: known})
    channels = {path.name: channel for path, channel in everyone}
    known *= np.float32(NUM_FOLDS / (NUM_FOLDS - 1))
    # A fold needs only its own rows of each path's first step.
    firsts = {path.name: operators[path.steps[0]] for path in plan.label_paths}
    rests = [MetaPath(path.name, path.steps[0].end, path.steps[1:]) for path in plan.label_paths]
    with progress("Propagating labels", NUM_FOLDS) as advance:
        for fold in range(NUM_FOLDS):
            own = rows[folds == fold]
            theirs, known[own] = known[own], 0
            for rest, others in _propagate(rests, operators, {plan.node_type: known}):
                channels[rest.name][own] = spmm(firsts[rest.name][own], others)
            known[own] = theirs
            advance("")
    return {path.name: spill(channels.pop(path.name)) for path in plan.label_paths}


def _propagate(
    paths: Sequence[MetaPath], operators: Operators, values: Mapping[str, np.ndarray]
) -> Iterator[tuple[MetaPath, np.ndarray]]:
    """Apply each path's factors from the right, reusing the endings that paths share."""
    done: dict[Steps, np.ndarray] = {}
    for path in sorted(paths, key=lambda path: path.steps[::-1]):
        endings = [path.steps[index:] for index in reversed(range(len(path.steps)))]
        done = {ending: done[ending] for ending in endings if ending in done}
        result = values[path.end]
        for ending in endings:
            if ending not in done:
                done[ending] = spmm(operators[ending[0]], result)
            result = done[ending]
        yield path, result


def _average_over(
    subgraph: Subgraph, operators: Operators, features: Mapping[str, np.ndarray], width: int
) -> np.ndarray:
    """NARS's hops from 0, each the mean over all of a node's edges in the subgraph."""
    counts = {step: np.diff(operators[step].indptr).astype(np.float32) for step in subgraph.steps}
    leaving = {step.start: [s for s in counts if s.start == step.start] for step in counts}
    values = {
        name: np.pad(features[name], [(0, 0), (0, width - features[name].shape[1])])
        for name in leaving
    }

    def mean(steps: list[Step]) -> np.ndarray:
        total = sum(counts[s][:, None] * spmm(operators[s], values[s.end]) for s in steps)
        return total / np.maximum(sum(counts[step] for step in steps), 1)[:, None]

    hops = [values[subgraph.start]]
    for _ in range(subgraph.hops):
        values = {name: mean(steps) for name, steps in leaving.items()}
        hops.append(values[subgraph.start])
    return np.concatenate(hops, axis=1)
