"""Chooses the meta-paths along which a precomputed backbone receives features and labels."""

from collections.abc import Iterable
from dataclasses import dataclass

import pandas as pd

from hetero_experts.config import ChannelSettings, NamedPaths
from hetero_experts.data.graph import Graph
from hetero_experts.data.metapaths import MetaPath, parse, walks_by_length
from hetero_experts.data.reach import Reach
from hetero_experts.errors import InputError
from hetero_experts.storage import storable


@storable("channel_plan")
@dataclass(frozen=True, eq=False)
class ChannelPlan:
    """The meta-paths that become channels.

    Attributes:
        feature_paths: The first is empty, and stands for a node's own features.
        label_paths: All of them return to the target type.
        sizes: Each path's estimated number of connected pairs.
        max_gigabytes: The most memory that either kind of channel may take.
    """

    feature_paths: tuple[MetaPath, ...]
    label_paths: tuple[MetaPath, ...]
    sizes: pd.DataFrame
    max_gigabytes: float

    @property
    def node_type(self) -> str:
        return self.feature_paths[0].start

    def summary(self) -> pd.DataFrame:
        return self.sizes


def plan_channels(
    graph: Graph, node_type: str, named: NamedPaths, settings: ChannelSettings
) -> ChannelPlan:
    """Choose the meta-paths, and estimate their sizes before anything is propagated."""
    reach = Reach(graph, node_type)
    if named := named or graph.metapaths:
        features = list(dict.fromkeys(parse(graph, node_type, path) for path in named))
        labels = [path for path in features if path.returns and settings.label_hops]
    else:
        features = _shortest(walks_by_length(graph, node_type, settings.hops), settings)
        levels = walks_by_length(graph, node_type, settings.label_hops)
        labels = _shortest(([path for path in level if path.returns] for level in levels), settings)

    features.insert(0, MetaPath.of(graph, node_type, ()))
    sizes = pd.DataFrame(
        [
            (path.name, reach.estimate_pairs(path.steps), path in features, path in labels)
            for path in dict.fromkeys(features + labels)
        ],
        columns=["meta-path", "estimated pairs", "features", "labels"],
    )
    return ChannelPlan(tuple(features), tuple(labels), sizes, settings.max_gigabytes)


def check_size(plan: ChannelPlan, num_nodes: int, widths: Iterable[int], remedy: str) -> None:
    """Refuse channels of these widths if they would take more memory than the plan allows."""
    gigabytes = 4 * num_nodes * sum(widths) / 1e9
    if gigabytes > plan.max_gigabytes:
        raise InputError(
            f"The channels would take {gigabytes:.3g} GB, above "
            f"channels.max_gigabytes={plan.max_gigabytes:g}. Raise that, or lower {remedy}."
        )


def _shortest(levels: Iterable[list[MetaPath]], settings: ChannelSettings) -> list[MetaPath]:
    paths: list[MetaPath] = []
    for hops, level in enumerate(levels, start=1):
        if hops > 2 and len(paths) + len(level) > settings.max_channels:
            break
        paths += level
    return paths
