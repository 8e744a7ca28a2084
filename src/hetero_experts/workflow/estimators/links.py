"""Link prediction with a backbone and a head."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from scipy import special

from hetero_experts.config import Settings
from hetero_experts.data.channels.plan import ChannelPlan
from hetero_experts.data.graphs.graph import Graph, Relation, as_graph
from hetero_experts.data.graphs.schema import Schema
from hetero_experts.data.tasks.links import split_training
from hetero_experts.data.tasks.pairs import Pairs, find_relation
from hetero_experts.data.tasks.restated import refuse_restated
from hetero_experts.errors import InputError
from hetero_experts.learning.embeddings import Encoder
from hetero_experts.learning.hope.inputs import Prepared
from hetero_experts.learning.hope.link_model import LinkModel
from hetero_experts.learning.hope.ranking import best_targets
from hetero_experts.learning.metrics.calibration import Calibration
from hetero_experts.storage import storable
from hetero_experts.workflow.estimators.base import Folder, Predictor
from hetero_experts.workflow.estimators.supervised import Supervised


@storable("link_predictor")
@dataclass(frozen=True, eq=False)
class LinkState:
    """A fitted :class:`LinkPredictor`."""

    settings: Settings
    relation: Relation
    plan: ChannelPlan
    encoders: dict[str, Encoder]
    model: LinkModel
    schema: Schema | None = None

    @property
    def calibration(self) -> Calibration:
        return self.model.calibration


class LinkPredictor(Supervised, Predictor[LinkState, Prepared], kind="link_predictor"):
    """Predicts which edges of one relation a graph still lacks, with HOPE's head by default.

    It takes the arguments of :class:`Supervised`, and ``validation_edges``, ``supervision``,
    ``max_supervision`` and ``negatives``.
    """

    _task = "links"
    _split = ("validation_edges", "supervision", "max_supervision", "negatives")

    def fit(
        self,
        graph: Graph,
        relation: str | tuple[str, str, str],
        validation: pd.DataFrame | None = None,
        *,
        checkpoints: Folder = None,
    ) -> Self:
        """Learn from the graph's own edges.

        Args:
            graph: The graph.
            relation: ``(source type, name, target type)``, or the name alone.
            validation: True pairs that select the epoch. Without them, some edges are held out.
            checkpoints: As for :meth:`NodeClassifier.fit`.
        """
        settings, relation = self.settings, find_relation(as_graph(graph), relation)
        refuse_restated(graph, relation)
        given = None if validation is None else _edges(graph, relation, validation)
        split = split_training(graph, relation, settings.split, given)
        graph, ends = split.training_graph(graph), (relation.source, relation.target)
        encoders, prepared, model = self._train(
            graph, ends, split.train, split.validation, checkpoints
        )
        return self._keep(
            LinkState(settings, relation, prepared.plan, encoders, model, Schema.of(graph))
        )

    @property
    def relation(self) -> Relation:
        return self.state.relation

    @property
    def history(self) -> pd.DataFrame:
        """Each epoch's losses and validation AUC."""
        return self.state.model.history

    def predict_proba(self, graph: Graph, pairs: pd.DataFrame) -> pd.Series:
        """Return one probability for each row of ``pairs``, whose first two columns hold ids.

        It is the chance of an edge where as many pairs are false as true, so it serves to rank.
        It says nothing of a pair that any relation already links: training has none such.
        """
        prepared, rows = self._prepared(graph), Pairs.from_frame(graph, self.relation, pairs)
        logits = self.state.model.logits(prepared, rows)
        return pd.Series(special.expit(logits.astype(np.float64)), pairs.index, name="probability")

    def explain(self, graph: Graph, pairs: pd.DataFrame) -> pd.DataFrame:
        """Return how much each meta-path speaks for an edge, pairs by meta-paths."""
        prepared, rows = self._prepared(graph), Pairs.from_frame(graph, self.relation, pairs)
        return self.state.model.contributions(prepared, rows).set_axis(pairs.index)

    def recommend(
        self, graph: Graph, ids: Iterable[object] | None = None, k: int = 10
    ) -> pd.DataFrame:
        """Return each source's ``k`` likeliest new targets. ``ids=None`` means all sources.

        The columns are ``source``, ``target``, ``probability`` and ``rank``, from 1.
        """
        relation, prepared = self.relation, self._prepared(graph)
        sources = graph.rows(relation.source, graph.ids[relation.source] if ids is None else ids)
        scorer = self.state.model.scorer(
            prepared, sources, np.arange(graph.edges[relation].shape[1])
        )
        return best_targets(scorer, prepared, graph, relation, sources, k)

    def _prepare(self, graph: Graph) -> Prepared:
        nothing = Pairs.of(np.zeros(0), np.zeros(0), true=True)
        return Prepared.of(graph, self.state.plan, self.state.encoders, nothing)


def _edges(graph: Graph, relation: Relation, frame: pd.DataFrame) -> Pairs:
    """The pairs of a table, less those that its ``label`` column calls false."""
    pairs = Pairs.from_frame(graph, relation, frame)
    marks = frame["label"] if "label" in frame.columns[2:] else pd.Series(pairs.true)
    if not marks.isin([0, 1]).all():
        raise InputError("The validation pairs' label must be True or False, or 1 or 0.")
    return pairs[marks.to_numpy(dtype=bool)]
