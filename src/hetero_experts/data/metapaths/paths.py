"""Meta-paths: chains of relations that start at the target type, named or derived."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from operator import matmul
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from hetero_experts.data.graphs.graph import Graph, Relation
from hetero_experts.errors import InputError, preview, unknown_name
from hetero_experts.storage import storable

_MAX_WALKS = 20_000


@storable("step")
class Step(NamedTuple):
    """A relation, walked forwards or backwards. One within a type is walked both ways at once."""

    relation: Relation
    backwards: bool = False

    @property
    def start(self) -> str:
        return self.relation.target if self.backwards else self.relation.source

    @property
    def end(self) -> str:
        return self.relation.source if self.backwards else self.relation.target

    @property
    def back(self) -> "Step":
        """The step that returns along the same relation."""
        return self if self.start == self.end else Step(self.relation, not self.backwards)

    def matrix(self, graph: Graph) -> sparse.csr_array:
        """The ``[num_starts, num_ends]`` weights."""
        if self.relation not in graph.edges:
            raise InputError(f"The graph lacks the relation '{self.relation}', which is needed.")
        if self.backwards or self.start == self.end:
            return graph.backwards(self.relation)
        return graph.edges[self.relation]


Steps = tuple[Step, ...]


@storable("metapath")
@dataclass(frozen=True)
class MetaPath:
    """A walk from ``start``, under a name such as ``paper-author-paper``."""

    name: str
    start: str
    steps: Steps

    @classmethod
    def of(cls, graph: Graph, start: str, steps: Steps) -> "MetaPath":
        """Name a walk by its node types, and by its relations where the types leave a choice."""
        options = {other for step in steps for other in steps_from(graph, step.start)}
        return cls.among(options, start, steps)

    @classmethod
    def among(cls, options: Collection[Step], start: str, steps: Steps) -> "MetaPath":
        """The same, given the steps that there are to choose from."""
        words = [start]
        for step in steps:
            rivals = [each for each in options if (each.start, each.end) == (step.start, step.end)]
            if len(rivals) > 1:
                namesakes = [other for other in rivals if other.relation.name == step.relation.name]
                words.append("~" * (step.backwards and len(namesakes) > 1) + step.relation.name)
            words.append(step.end)
        return cls("-".join(words), start, steps)

    @property
    def end(self) -> str:
        return self.steps[-1].end if self.steps else self.start

    @property
    def returns(self) -> bool:
        """Whether it leaves the target type and comes back to it."""
        return bool(self.steps) and self.end == self.start

    def matrix(self, graph: Graph) -> sparse.csr_array:
        """The product of its steps' weights."""
        return reduce(matmul, (step.matrix(graph) for step in self.steps))


def steps_from(graph: Graph, node_type: str) -> list[Step]:
    """Every step that leaves a type along at least one edge, in an order fixed by the names."""
    relations = [relation for relation, matrix in graph.edges.items() if matrix.nnz]
    steps = {step for relation in relations for step in (Step(relation), Step(relation).back)}
    return sorted((step for step in steps if step.start == node_type), key=lambda s: (s.end, s))


def steps_between(graph: Graph, start: str, end: str) -> list[Step]:
    """Those that lead to one other type, or stay within it."""
    return [step for step in steps_from(graph, start) if step.end == end]


def degrees(graph: Graph, node_type: str) -> pd.Series:
    """Each node's number of neighbours, summed over the relations, by id."""
    counts = (np.diff(step.matrix(graph).indptr) for step in steps_from(graph, node_type))
    ids = graph.ids[node_type]
    return pd.Series(sum(counts, np.zeros(len(ids), dtype=np.int64)), ids)


def parse(graph: Graph, start: str, written: str | Sequence[str]) -> MetaPath:
    """Read a meta-path that the user wrote as node types, with relation names where needed.

    ``~name`` walks a relation backwards, for when two opposite relations share a name.
    """
    words = [word.strip() for word in (written.split("-") if isinstance(written, str) else written)]
    text = "-".join(words)
    if len(words) < 2 or words[0] != start:
        raise InputError(f"The meta-path {text!r} must start at {start!r} and take a step.")
    steps: list[Step] = []
    remaining = words[1:]
    while remaining:
        word, here = remaining.pop(0), steps[-1].end if steps else start
        options = steps_from(graph, here)
        matches = [step for step in options if step.end == word]
        if len(matches) != 1 and (named := _steps_named(options, word, remaining)):
            matches = named
            if remaining and remaining[0] == named[0].end:
                remaining.pop(0)
        if not matches:
            valid = dict.fromkeys(w for step in options for w in (step.end, step.relation.name))
            raise unknown_name(f"step from {here!r} in the meta-path {text!r}:", word, valid)
        if len(matches) > 1:
            raise InputError(
                f"In the meta-path {text!r}, {word!r} could mean any of "
                f"{preview(repr(str(step.relation)) for step in matches)}. "
                "Write both the relation and the type that it leads to."
            )
        steps.append(matches[0])
    return MetaPath.of(graph, start, tuple(steps))


def _steps_named(options: list[Step], word: str, following: list[str]) -> list[Step]:
    named = [step for step in options if word in (step.relation.name, f"~{step.relation.name}")]
    named = [step for step in named if [step.end] == following[:1]] or named
    return [step for step in named if step.backwards == word.startswith("~")] or named


def walks_by_length(graph: Graph, start: str, hops: int) -> Iterator[list[MetaPath]]:
    """Yield all meta-paths of one step, then of two, up to ``hops``.

    A path that only repeats a shorter one is skipped: when each paper has one venue,
    ``venue-paper-venue`` leads every venue back to itself and nowhere else.
    """
    options = {node_type: steps_from(graph, node_type) for node_type in graph.ids}
    single = {step for steps in options.values() for step in steps if _has_one_end(graph, step)}
    walks: list[Steps] = [()]
    for _ in range(hops):
        walks = [
            (*walk, step)
            for walk in walks
            for step in options[walk[-1].end if walk else start]
            if not (walk and step == walk[-1].back and step in single)
        ]
        if not walks or len(walks) > _MAX_WALKS:
            return
        yield [MetaPath.of(graph, start, walk) for walk in walks]


def symmetric_paths(graph: Graph, start: str) -> list[MetaPath]:
    """T-T, T-X-T and T-X-Y-X-T with Y not T, each returning along the relations it left by."""
    walks: list[Steps] = []
    for first in steps_from(graph, start):
        if first.end == start:
            walks.append((first,))
            continue
        walks.append((first, first.back))
        walks += [
            (first, second, second.back, first.back)
            for second in steps_from(graph, first.end)
            if second.end != start
        ]
    return [MetaPath.of(graph, start, walk) for walk in sorted(walks, key=len)]


def _has_one_end(graph: Graph, step: Step) -> bool:
    return bool(np.diff(step.matrix(graph).indptr).max() <= 1)
