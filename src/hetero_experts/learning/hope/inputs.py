"""What a network reads of a graph, whatever its backbone's family."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from hetero_experts.config import HopeSettings
from hetero_experts.data.channels.pair_walks import last_steps, pair_channels
from hetero_experts.data.channels.plan import ChannelPlan
from hetero_experts.data.channels.propagation import (
    Channels,
    Operators,
    build_operators,
    propagate_features,
    propagate_labels,
)
from hetero_experts.data.graphs.graph import Graph
from hetero_experts.data.tasks.pairs import Pairs
from hetero_experts.data.tasks.targets import Targets
from hetero_experts.learning.embeddings import Encoder, embed_nodes, measure_nodes
from hetero_experts.learning.hope.network import Network
from hetero_experts.learning.hope.registry import Layout
from hetero_experts.learning.hope.sampling import NeighbourSampler
from hetero_experts.learning.training.hardware import Hardware

INFERENCE_BATCH = 2048


@dataclass(frozen=True, eq=False)
class Prepared:
    """All that the stages before training make of a graph.

    Attributes:
        plan: What the channels are.
        operators: The steps that it walks.
        embeddings: Each type's features.
        features: The feature channels.
        labels: The label channels: of every node, or of a link task's ``training`` pairs.
        training: The training labels or pairs.
        measures: The numeric attributes by which a node's nearest labelled nodes are found.
    """

    plan: ChannelPlan
    operators: Operators
    embeddings: Mapping[str, np.ndarray]
    features: Channels
    labels: Channels
    training: Targets | Pairs
    measures: pd.DataFrame

    @classmethod
    def of(
        cls,
        graph: Graph,
        plan: ChannelPlan,
        encoders: Mapping[str, Encoder],
        training: Targets | Pairs,
    ) -> "Prepared":
        """Apply a fitted plan and encoders to a graph."""
        operators, embeddings = build_operators(graph, plan), embed_nodes(graph, encoders)
        features = propagate_features(plan, operators, embeddings)
        labels = label_channels(plan, operators, training)
        measures = measure_nodes(graph, plan, encoders)
        return cls(plan, operators, embeddings, features, labels, training, measures)

    def inputs(self, node_type: str, labels: Channels) -> "Inputs":
        """One type's feature channels, with these label channels."""
        plan = self.plan
        blocks = {path.name: 1 for path in plan.feature_paths if path.start == node_type}
        blocks |= {each.name: each.hops + 1 for each in plan.subgraphs if each.start == node_type}
        features = {name: self.features[name] for name in blocks}
        around = self.neighbourhoods
        schema = tuple(around.widths), tuple(around.relations), around.types.index(node_type)
        layout = Layout(tuple(blocks.values()), len(labels), *schema)
        return Inputs(node_type, features, labels, layout, self)

    def walks(self, pairs: Pairs) -> Channels:
        """The label channels of any pairs."""
        return pair_channels(self.plan, self.operators, pairs, self._arriving)

    @cached_property
    def _arriving(self) -> Operators:
        return last_steps(self.plan, self.operators)

    @cached_property
    def neighbourhoods(self) -> NeighbourSampler:
        steps = self.plan.message_steps
        return NeighbourSampler({step: self.operators[step] for step in steps}, self.embeddings)


def label_channels(plan: ChannelPlan, operators: Operators, training: Targets | Pairs) -> Channels:
    """Propagate the training labels to every node, or walk between the training pairs."""
    if isinstance(training, Pairs):
        return pair_channels(plan, operators, training)
    return propagate_labels(plan, operators, training)


@dataclass(frozen=True, eq=False)
class Inputs:
    """One node type's channels: its features, a sampled backbone's hops, and then its labels."""

    node_type: str
    features: Channels
    labels: Channels
    layout: Layout
    prepared: Prepared
    table: Tensor | None = None

    def __len__(self) -> int:
        return len(self.features[self.node_type])

    def widths(self, settings: HopeSettings) -> dict[str, int]:
        """The width of each channel, under the name of its view."""
        features = {name: array.shape[1] for name, array in self.features.items()}
        hops = dict.fromkeys(self._hop_names(Network.num_hops(settings)), settings.hidden_dim)
        labels = {f"{name} (labels)": array.shape[1] for name, array in self.labels.items()}
        return features | hops | labels

    def held_on(self, hardware: Hardware) -> "Inputs":
        """Put the channels side by side on the device, if they are final and it has the room."""
        size = sum(array.nbytes for array in (*self.features.values(), *self.labels.values()))
        if self.layout.relations or not hardware.has_room_for(size):
            return self
        batches = [batch.to(hardware.device) for batch in self.batches(np.arange(len(self)))]
        return replace(self, table=torch.cat(batches))

    def sample(self, network: Network, rows: np.ndarray) -> Tensor:
        """A training batch of distinct nodes, with hops from sampled neighbourhoods."""
        if network.messages is None:
            return self.take(rows)
        hops = self.prepared.neighbourhoods.sampled(network.messages, rows, network.fanouts)
        before, after = side_by_side(self.features, rows), side_by_side(self.labels, rows)
        return torch.cat([before, hops.flatten(1), after], dim=1)

    def with_hops(self, network: Network, *rows: np.ndarray) -> "Inputs":
        """Compute these nodes' hops from their whole neighbourhoods, and keep them as channels."""
        if network.messages is None:
            return self
        wanted = np.unique(np.concatenate(rows))
        values = self.prepared.neighbourhoods.full(network.messages, wanted).transpose(0, 1).numpy()
        hops = np.zeros((len(values), len(self), values.shape[2]), dtype=np.float32)
        hops[:, wanted] = values
        named = dict(zip(self._hop_names(len(hops)), hops, strict=True))
        return replace(self, features=self.features | named, table=None)

    @property
    def paths(self) -> list[str]:
        """With any hops, the meta-path, subgraph or hop of each view."""
        return [*self.features, *self.labels]

    def take(self, rows: np.ndarray) -> Tensor:
        """With any hops, some nodes' channels side by side: ``[rows, sum(widths)]``."""
        if self.table is not None:
            return self.table.index_select(0, torch.as_tensor(rows, device=self.table.device))
        return side_by_side(dict(enumerate([*self.features.values(), *self.labels.values()])), rows)

    def batches(self, rows: np.ndarray) -> Iterator[Tensor]:
        """The same in batches; always at least one."""
        for start in range(0, max(len(rows), 1), INFERENCE_BATCH):
            yield self.take(rows[start : start + INFERENCE_BATCH])

    def outputs(self, network: Network, rows: np.ndarray, without: str | None = None) -> Tensor:
        """With any hops, the network's ``[rows, out_dim]`` outputs.

        The channels of the path that they are ``without`` hold the training nodes' mean.
        """
        batches = self.batches(rows)
        if without in self.paths:
            blank = torch.from_numpy(np.repeat(np.equal(self.paths, without), network.widths))
            batches = (network.mean.where(blank, batch) for batch in batches)
        outputs = network.offset.new_empty(len(rows), len(network.offset))
        for part, batch in zip(outputs.split(INFERENCE_BATCH), batches, strict=True):
            part.copy_(network(batch))
        return outputs

    def _hop_names(self, count: int) -> list[str]:
        return [f"{self.node_type}, hop {number}" for number in range(1, count + 1)]


def side_by_side(channels: Mapping, rows: np.ndarray) -> Tensor:
    """Some rows of several channels, or of none, as one ``[rows, sum(widths)]`` tensor."""
    wanted = torch.as_tensor(rows)
    parts = (torch.from_numpy(array).index_select(0, wanted) for array in channels.values())
    return torch.cat([torch.zeros(len(rows), 0), *parts], dim=1)
