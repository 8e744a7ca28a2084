"""A graph together with its task, as the readers return it."""

from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from hetero_experts.config import SplitSettings
from hetero_experts.data.graphs.graph import Graph, Relation
from hetero_experts.data.tasks.links import LinkSplit, LinkTask
from hetero_experts.data.tasks.nodes import NodeTask
from hetero_experts.data.tasks.pairs import edges_of
from hetero_experts.errors import InputError, lookup

Task = NodeTask | LinkTask


@dataclass(frozen=True, eq=False)
class Dataset:
    """A graph as it was read, and what is to be learned on it.

    Its split is the one that ``kedro run`` uses by default.
    """

    whole: Graph
    task: Task

    @cached_property
    def graph(self) -> Graph:
        """The graph to learn from. It never holds validation or test edges.

        Under a split by time it holds nothing later either, so predict later nodes on ``whole``.
        """
        if self.task.kind == "link":
            return self._links.known_graph(self.whole)
        return self.task.past.of(self.whole) if self.task.past else self.whole

    @property
    def node_type(self) -> str:
        return self.task.node_type

    @property
    def relation(self) -> Relation:
        """The relation that a link task predicts."""
        return self._links.relation

    def labels(self, part: str = "train") -> pd.Series:
        """Return the ``train``, ``validation``, ``test`` or ``all`` labels, by id."""
        if isinstance(self.task, LinkTask):
            raise InputError("This is a link task, which has pairs() instead of labels().")
        if part == "all":
            return self.task.labels.copy()
        parts = vars(self.task.split(SplitSettings())) | {"all": self.task.labels}
        return lookup(parts, part, "part of the labels")

    def pairs(self, part: str = "train", negatives: str | None = None) -> pd.DataFrame:
        """Return the ``train``, ``validation`` or ``test`` edges, as ``source`` and ``target``.

        Args:
            part: The training edges are all those that ``graph`` holds.
            negatives: Adds the false pairs that held-out edges are scored against, and a boolean
                ``label``: ``fixed`` where the data has them, or else ``uniform`` or ``two_hop``.
        """
        split = self._links
        parts = {"train": {}, "validation": {"uniform": split.validation}, "test": split.test}
        kinds = lookup(parts, part, "part of the pairs")
        if negatives is not None:
            pairs = lookup(kinds, negatives, f"kind of {part} negatives")
            return pairs.to_frame(self.graph, split.relation).assign(label=pairs.true)
        pairs = next(iter(kinds.values())) if kinds else edges_of(self.graph, split.relation)
        return pairs[pairs.true].to_frame(self.graph, split.relation)

    @cached_property
    def _links(self) -> LinkSplit:
        if isinstance(self.task, NodeTask):
            raise InputError("This is a node task, which has labels() instead of pairs().")
        return self.task.split(self.whole, SplitSettings())
