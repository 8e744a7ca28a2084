"""A graph together with its task, as the readers return it."""

from dataclasses import dataclass

import pandas as pd

from hetero_experts.config import SplitSettings
from hetero_experts.data.graph import Graph
from hetero_experts.data.tasks import NodeTask
from hetero_experts.errors import lookup


@dataclass(frozen=True, eq=False)
class Dataset:
    """A graph and what is to be learned on it."""

    graph: Graph
    task: NodeTask

    @property
    def node_type(self) -> str:
        return self.task.node_type

    def labels(self, part: str = "train") -> pd.Series:
        """Return the ``train``, ``validation``, ``test`` or ``all`` labels, by id.

        The split is the one that ``kedro run`` uses by default.
        """
        if part == "all":
            return self.task.labels.copy()
        parts = vars(self.task.split(SplitSettings())) | {"all": self.task.labels}
        return lookup(parts, part, "part of the labels")
