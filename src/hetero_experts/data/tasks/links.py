"""The task of predicting one relation's edges, and its split.

An edge that a network learns from, or is scored on, must not be in the graph that it reads: its
ends would know each other. So a share of the training edges leaves the graph too.
"""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from hetero_experts.config import SplitSettings
from hetero_experts.data.graphs.graph import Graph, Relation
from hetero_experts.data.graphs.hashing import hash_ids
from hetero_experts.data.metapaths.paths import degrees
from hetero_experts.data.tasks.negatives import two_hop_negatives, uniform_negatives
from hetero_experts.data.tasks.nodes import TaskKind
from hetero_experts.data.tasks.pairs import Pairs, edges_of, without
from hetero_experts.data.tasks.past import Past
from hetero_experts.data.tasks.restated import refuse_restated
from hetero_experts.errors import InputError, lookup
from hetero_experts.progress import notify
from hetero_experts.storage import storable

_FEWEST_EDGES = 10
_MAX_DENSITY = 0.9
# With a smaller share of isolated nodes, a type counts as being in the graph by its edges.
_ISOLATED_SHARE = 0.01


@storable("link_split")
@dataclass(frozen=True, eq=False)
class LinkSplit:
    """True and false pairs in three parts.

    Attributes:
        relation: The relation that they are pairs of.
        train: The edges that the network learns from, followed by rounds of false pairs.
        validation: The pairs that select the epoch.
        test: The test edges with each kind of false pair: ``fixed``, ``uniform`` or ``two_hop``.
        held_out: All validation and test edges, even those with no false pair to meet.
        past: Under a split by time, the graph before them. All pairs then have its rows.
    """

    relation: Relation
    train: Pairs
    validation: Pairs
    test: dict[str, Pairs]
    held_out: Pairs
    past: Past | None = None

    def known_graph(self, whole: Graph) -> Graph:
        """The graph without validation and test edges, from which predictions are made."""
        return without(self.past.of(whole) if self.past else whole, self.relation, self.held_out)

    def training_graph(self, whole: Graph) -> Graph:
        """That graph without the edges that the network learns from."""
        return without(self.known_graph(whole), self.relation, self.train)

    def parts(self) -> dict[tuple[str, str], Pairs]:
        """The pairs, by their part and the kind of their false ones."""
        drawn = {("train", "uniform"): self.train, ("validation", "uniform"): self.validation}
        return drawn | {("test", kind): pairs for kind, pairs in self.test.items()}

    def summary(self) -> pd.DataFrame:
        rows = [(*key, each.true.sum(), (~each.true).sum()) for key, each in self.parts().items()]
        return pd.DataFrame(rows, columns=["split", "negatives", "true", "false"])


@storable("link_task")
@dataclass(frozen=True, eq=False)
class LinkTask:
    """Predict the edges of one relation.

    Attributes:
        relation: The relation.
        test: The data owners' test pairs, if any: edges alone, or edges and false pairs.
        validation: Their validation edges, if any.
        past: If their split goes by time, the graph as it was before those pairs.
    """

    relation: Relation
    test: Pairs | None = None
    validation: Pairs | None = None
    past: Past | None = None

    @property
    def kind(self) -> TaskKind:
        return "link"

    @property
    def node_type(self) -> str:
        return self.relation.source

    @property
    def ends(self) -> tuple[str, ...]:
        """The types of a pair."""
        return self.relation.source, self.relation.target

    def summary(self) -> pd.DataFrame:
        fixed = 0 if self.test is None else len(self.test)
        return pd.DataFrame({"relation": [str(self.relation)], "fixed test pairs": [fixed]})

    def split(self, graph: Graph, settings: SplitSettings) -> LinkSplit:
        """Test on the owners' pairs or else on random edges, and divide the other edges."""
        relation = self.relation
        options = {"random": None} | ({} if self.test is None else {"official": self.test})
        test = lookup(options, settings.name or list(options)[-1], "split")
        _check_edges(graph, relation)
        refuse_restated(graph, relation)
        earlier, validation, past = graph, self.validation, self.past
        if test is None:
            test = _draw_edges(graph, relation, settings.test, (settings.seed, 0))
            validation, past = None, None
        if past:
            # Later edges serve only to keep true pairs out of the test's false ones.
            earlier, graph = past.of(graph), past.with_later_edges(graph)
            test = past.renumber(relation, test)
            validation = validation and past.renumber(relation, validation)
        split = split_training(without(earlier, relation, test), relation, settings, validation)
        split = replace(split, held_out=Pairs.join(split.held_out, test), past=past)
        if not test.true.all():
            return replace(split, test={"fixed": test})
        rng, kinds = np.random.default_rng([settings.seed, 1]), {}
        for kind, draw in {"uniform": uniform_negatives, "two_hop": two_hop_negatives}.items():
            if len(test) and len(false := draw(graph, relation, test, rng)):
                kinds[kind] = Pairs.join(test[np.isin(test.sources, false.sources)], false)
        if not kinds:
            raise _nothing_to(relation, "test on")
        return replace(split, test=kinds)


def split_training(
    graph: Graph, relation: Relation, settings: SplitSettings, validation: Pairs | None = None
) -> LinkSplit:
    """Choose the edges that the network learns from, and validation edges unless given."""
    _check_edges(graph, relation)
    seed, most = settings.seed, settings.max_supervision
    if validation is None:
        validation = _draw_edges(graph, relation, settings.validation_edges, (seed, 1), most)
        if settings.validation_edges and not len(validation):
            notify("No edge can be spared for validation, so the training loss selects the epoch.")
    known = without(graph, relation, validation)
    train = _draw_edges(known, relation, settings.supervision, (seed, 2), most)
    rng = np.random.default_rng(seed)
    rounds = [uniform_negatives(known, relation, train, rng) for _ in range(settings.negatives)]
    if not sum(map(len, rounds)):
        raise _nothing_to(relation, "learn from")
    false = uniform_negatives(graph, relation, validation, rng)
    return LinkSplit(
        relation, Pairs.join(train, *rounds), Pairs.join(validation, false), {}, validation
    )


def _check_edges(graph: Graph, relation: Relation) -> None:
    edges = graph.edges[relation]
    if edges.nnz < _FEWEST_EDGES:
        raise InputError(f"'{relation}' has {edges.nnz} edges, and needs {_FEWEST_EDGES} or more.")
    if edges.nnz > _MAX_DENSITY * edges.shape[0] * edges.shape[1]:
        raise InputError(f"'{relation}' links nearly every pair, so there is nothing to predict.")


def _nothing_to(relation: Relation, purpose: str) -> InputError:
    return InputError(
        f"'{relation}' leaves no edge to {purpose}. That takes one whose two ends both have other "
        "edges, and whose source is not linked with every target. To predict one target for each "
        "source, classify the sources instead."
    )


def _draw_edges(
    graph: Graph, relation: Relation, share: float, seeds: tuple[int, int], most: float = np.inf
) -> Pairs:
    """Draw by the ends' ids: row order does not matter, and opposite edges stay together.

    Where only edges bring nodes into the graph, having none would give a drawn edge away, and a
    network would learn to rank isolated nodes first. So each such node keeps one.
    """
    edges = edges_of(graph, relation)
    if relation.source == relation.target:
        edges = edges[edges.sources != edges.targets]
    # Each of a split's draws has lots of its own, or the edges spared in one would fill the next.
    seed = seeds[0] + (seeds[1] << 32)
    first = hash_ids(graph.ids[relation.source], seed)[edges.sources]
    second = hash_ids(graph.ids[relation.target], seed)[edges.targets]
    if relation.source == relation.target:
        first, second = np.minimum(first, second), np.maximum(first, second)
    lots = pd.util.hash_array(pd.util.hash_array(first) + second)
    if not (count := int(min(np.ceil(share * len(edges)), most))):
        return edges[:0]
    drawn = lots <= np.partition(lots, count - 1)[count - 1]
    rest = without(graph, relation, edges[drawn])
    for node_type, rows in (relation.source, edges.sources), (relation.target, edges.targets):
        if (degrees(graph, node_type) == 0).mean() < _ISOLATED_SHARE:
            stranded = drawn & (degrees(rest, node_type).to_numpy()[rows] == 0)
            drawn &= ~np.isin(lots, pd.Series(lots[stranded]).groupby(rows[stranded]).max())
    return edges[drawn]
