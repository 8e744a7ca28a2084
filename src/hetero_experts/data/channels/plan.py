"""Chooses what a backbone reads of a graph: meta-paths, subgraphs or whole neighbourhoods."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import pandas as pd

from hetero_experts.config import ChannelSettings, NamedPaths
from hetero_experts.data.channels.subgraphs import Subgraph, connected_steps, draw_subgraphs
from hetero_experts.data.graphs.graph import Graph
from hetero_experts.data.metapaths.paths import MetaPath, Step, parse, steps_from, walks_by_length
from hetero_experts.data.metapaths.reach import Reach
from hetero_experts.errors import InputError
from hetero_experts.progress import notify
from hetero_experts.storage import storable

# A pair's walks are counted one source at a time, and a fourth step reaches most of a graph.
_MAX_WALK_HOPS = 3

FEWER_FEATURES = "channels.hops or embeddings.embedding_dim"
FEWER_LABELS = "channels.label_hops"


@storable("channel_plan")
@dataclass(frozen=True, eq=False)
class ChannelPlan:
    """What becomes a channel, for the classified type or for both ends of a link.

    Attributes:
        feature_paths: Each type's first is empty, and stands for a node's own features.
        label_paths: They return to the classified type, or lead from one end to the other.
        sizes: Each path's estimated number of connected pairs.
        max_gigabytes: The most memory that either kind of channel may take.
        subgraphs: For NARS, the subsets of relations.
        message_steps: For a sampled backbone, the steps that it passes messages along.
        degree_steps: For a link task with label channels, the steps that leave either end.
    """

    feature_paths: tuple[MetaPath, ...]
    label_paths: tuple[MetaPath, ...]
    sizes: pd.DataFrame
    max_gigabytes: float
    subgraphs: tuple[Subgraph, ...] = ()
    message_steps: tuple[Step, ...] = ()
    degree_steps: tuple[Step, ...] = ()

    @property
    def node_types(self) -> list[str]:
        """The types that have channels: the classified one, or a link's source and target."""
        return list(dict.fromkeys(path.start for path in self.feature_paths))

    @property
    def node_type(self) -> str:
        return self.node_types[0]

    @property
    def feature_types(self) -> list[str]:
        """The node types whose features are read."""
        steps = [*self.message_steps, *(step for each in self.subgraphs for step in each.steps)]
        return list(dict.fromkeys([p.end for p in self.feature_paths] + [s.end for s in steps]))

    @property
    def steps(self) -> list[Step]:
        """Every step that is walked."""
        walked = {step for path in self.feature_paths + self.label_paths for step in path.steps}
        walked |= {step for subgraph in self.subgraphs for step in subgraph.steps}
        return sorted(walked.union(self.message_steps, self.degree_steps))

    def summary(self) -> pd.DataFrame:
        return self.sizes


def plan_channels(
    graph: Graph, ends: Sequence[str], named: NamedPaths, settings: ChannelSettings
) -> ChannelPlan:
    """Choose the channels, and estimate the meta-paths' sizes before anything is propagated.

    Args:
        graph: The graph.
        ends: The classified type alone, or the source and target types of a link.
        named: Meta-paths to use instead of the graph's own or derived ones.
        settings: The backbone's family, and the lengths of the paths.
    """
    reach = {end: Reach(graph, end) for end in ends}
    given = [parse(graph, _start(path, ends), path) for path in named or graph.metapaths]
    if given and settings.family != "metapaths":
        notify("With this backbone, the named meta-paths choose only the label channels.")
    hops = settings.link_hops if len(ends) > 1 else settings.hops
    features: list[MetaPath] = []
    subgraphs: list[Subgraph] = []
    for end in reach:
        features.append(MetaPath.of(graph, end, ()))
        if settings.family == "metapaths":
            own = [path for path in dict.fromkeys(given) if path.start == end]
            levels = walks_by_length(graph, end, hops)
            features += own or _shortest(levels, len(graph.ids[end]), settings)
        if settings.family == "subgraphs":
            subgraphs += draw_subgraphs(graph, end, settings.subgraphs, hops)
    labels = _label_paths(graph, ends, given, settings)

    sizes = pd.DataFrame(
        [
            (p.name, reach[p.start].estimate_pairs(p.steps), p in features, p in labels)
            for p in dict.fromkeys(features + labels)
        ],
        columns=["meta-path", "estimated pairs", "features", "labels"],
    )
    messages = connected_steps(graph, ends) if settings.family == "sampled" else ()
    counted = reach if len(ends) > 1 and settings.label_hops else {}
    degrees = tuple(step for end in counted for step in steps_from(graph, end))
    limit = settings.max_gigabytes
    return ChannelPlan((*features,), (*labels,), sizes, limit, (*subgraphs,), messages, degrees)


def check_size(plan: ChannelPlan, cells: int, remedy: str) -> None:
    """Refuse channels with so many values if they would take more memory than the plan allows."""
    if (gigabytes := 4 * cells / 1e9) > plan.max_gigabytes:
        raise InputError(
            f"The channels would take {gigabytes:.3g} GB, above "
            f"channels.max_gigabytes={plan.max_gigabytes:g}. Raise that, or lower {remedy}."
        )


def _start(written: str | Sequence[str], ends: Sequence[str]) -> str:
    """The end at which a named path starts."""
    words = written.split("-") if isinstance(written, str) else written
    return ends[-1] if [word.strip() for word in words[:1]] == [ends[-1]] else ends[0]


def _label_paths(
    graph: Graph, ends: Sequence[str], given: list[MetaPath], settings: ChannelSettings
) -> list[MetaPath]:
    link = len(ends) > 1

    def carries(path: MetaPath) -> bool:
        # No single step joins a pair that is learned from: its edges have left the graph.
        return (path.start, path.end) == (ends[0], ends[-1]) and len(path.steps) > link

    if given:
        return [path for path in dict.fromkeys(given) if carries(path) and settings.label_hops]
    hops = min(settings.label_hops, _MAX_WALK_HOPS) if link else settings.label_hops
    levels = walks_by_length(graph, ends[0], hops)
    rows = 0 if link else len(graph.ids[ends[0]])
    return _shortest((list(filter(carries, level)) for level in levels), rows, settings)


def _shortest(
    levels: Iterable[list[MetaPath]], rows: int, settings: ChannelSettings
) -> list[MetaPath]:
    """All paths of up to two steps, and longer ones while they fit, at ``rows`` each."""
    paths: list[MetaPath] = []
    for hops, level in enumerate(levels, start=1):
        count = len(paths) + len(level)
        if hops > 2 and count > settings.max_channels:
            break
        if hops > 2 and level and count * rows > settings.max_rows:
            notify(f"Meta-paths of {hops} steps or more are left out, by channels.max_rows.")
            break
        paths += level
    return paths
