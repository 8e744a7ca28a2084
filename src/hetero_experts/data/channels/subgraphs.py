"""The random subsets of relations over which NARS averages."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from hetero_experts.data.graphs.graph import Graph, Relation
from hetero_experts.data.metapaths.paths import Step, steps_from
from hetero_experts.storage import storable

_DRAWS_PER_SUBGRAPH = 100


@storable("subgraph")
@dataclass(frozen=True)
class Subgraph:
    """Some relations in both directions, as seen from ``start`` for ``hops`` steps."""

    name: str
    start: str
    steps: tuple[Step, ...]
    hops: int


def draw_subgraphs(graph: Graph, start: str, count: int, hops: int) -> list[Subgraph]:
    """Draw up to ``count`` distinct subsets, each relation with probability one half.

    A subset keeps only the relations that ``start`` can reach within it. The draw depends on
    nothing but the schema.
    """
    relations = sorted(graph.edges)
    draws = np.random.default_rng(0).random((_DRAWS_PER_SUBGRAPH * count, len(relations))) < 0.5
    found: dict[tuple[Step, ...], None] = {}
    for chosen in draws if hops else ():
        subset = [relation for relation, keep in zip(relations, chosen, strict=True) if keep]
        if len(found) < count and (steps := connected_steps(graph, [start], subset, hops)):
            found[steps] = None
    return [Subgraph(_name(graph, start, steps), start, steps, hops) for steps in sorted(found)]


def connected_steps(
    graph: Graph,
    starts: Sequence[str],
    relations: Collection[Relation] | None = None,
    hops: int | None = None,
) -> tuple[Step, ...]:
    """Both directions of the relations, or of all, that some types reach within ``hops``."""
    allowed = graph.edges if relations is None else relations
    reached, steps = set(starts), set[Step]()
    for _ in range(len(graph.ids) if hops is None else hops):
        steps |= {s for name in reached for s in steps_from(graph, name) if s.relation in allowed}
        reached |= {step.end for step in steps}
    return tuple(sorted(steps | {step.back for step in steps}))


def _name(graph: Graph, start: str, steps: tuple[Step, ...]) -> str:
    names = [relation.name for relation in graph.edges]
    relations = dict.fromkeys(step.relation for step in steps)
    words = [each.name if names.count(each.name) == 1 else str(each) for each in relations]
    return f"{start} via {', '.join(words)}"
