"""Takes one meta-path at a time away from a prepared graph, to explain predictions by."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy import sparse

from hetero_experts.data.channels.propagation import propagate_features
from hetero_experts.data.metapaths.paths import MetaPath, Step
from hetero_experts.learning.hope.inputs import Prepared


def without_each_path(prepared: Prepared, layers: int) -> Iterator[tuple[str, Prepared]]:
    """Yield each meta-path's name, and the graph in which to blank the channels of that name.

    NARS and the sampled backbones mix meta-paths within a channel. For them a path's last step is
    cut, which stops all that passes along it, and a type's own features become their mean.

    Args:
        prepared: The graph.
        layers: How many steps a sampled backbone passes messages along.
    """
    plan = prepared.plan
    mixed = {*plan.message_steps, *(step for each in plan.subgraphs for step in each.steps)}
    depth = max([layers, *(each.hops for each in plan.subgraphs)])
    paths = [*plan.feature_paths, *_shortest_ways(prepared, mixed, depth)]
    for path in paths:
        yield path.name, _cut(prepared, path) if mixed else prepared
    for name in dict.fromkeys(prepared.labels):
        if all(name != path.name for path in paths):
            yield name, prepared


def _shortest_ways(prepared: Prepared, steps: set[Step], depth: int) -> list[MetaPath]:
    """For each step within reach, the shortest meta-path that ends with it."""
    plan = prepared.plan
    reached = {name: MetaPath(name, name, ()) for name in plan.node_types}
    ways: dict[Step, MetaPath] = {}
    for _ in range(depth):
        for step in sorted(step for step in steps - ways.keys() if step.start in reached):
            before = reached[step.start]
            ways[step] = MetaPath.among(plan.steps, before.start, (*before.steps, step))
        reached = {way.end: way for way in reversed(ways.values())} | reached
    return list(ways.values())


def _cut(prepared: Prepared, path: MetaPath) -> Prepared:
    operators, embeddings = dict(prepared.operators), dict(prepared.embeddings)
    if path.steps:
        step = path.steps[-1]
        operators[step] = sparse.csr_array(operators[step].shape, dtype=np.float32)
    else:
        own = embeddings[path.start]
        embeddings[path.start] = np.tile(own.mean(0), (len(own), 1))
    features = propagate_features(prepared.plan, operators, embeddings)
    return replace(prepared, operators=operators, embeddings=embeddings, features=features)
