"""Scores a link model on held-out pairs, always beside popularity and chance."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import special

from hetero_experts.data.graphs.graph import Graph
from hetero_experts.data.metapaths.paths import Step, degrees
from hetero_experts.data.tasks.links import LinkSplit
from hetero_experts.data.tasks.pairs import Pairs
from hetero_experts.learning.metrics.calibration import calibration_error, reliability
from hetero_experts.learning.metrics.links import area_under_curve, link_scores
from hetero_experts.storage import storable
from hetero_experts.workflow.evaluation import long_tail

POPULARITY, CHANCE = "target's degree", "chance"
_PREFIXES = {POPULARITY: "popularity_", CHANCE: "chance_"}
_HEADLINE = {"auc": "AUC", "average_precision": "AP", "precision": "Precision", "mrr": "MRR"}


@storable("link_scores")
@dataclass(frozen=True, eq=False)
class LinkScores:
    """How well a link model did.

    Attributes:
        table: For each ``model``, ``split`` and kind of ``negatives``: ``pairs`` and the scores.
        by_degree: The test AUC of each fifth of the pairs by their source's degree, on the first
            kind of negatives.
        reliability: Those pairs' probabilities against the truth.
    """

    table: pd.DataFrame
    by_degree: pd.DataFrame
    reliability: pd.DataFrame | None = None

    @property
    def metrics(self) -> dict[str, float]:
        """The table as flat names, such as ``uniform_auc``."""
        metrics = {"low_degree_auc": self.by_degree["auc"].iloc[0]}
        for row in self.table.to_dict("records"):
            model, split, negatives, _ = map(row.pop, ("model", "split", "negatives", "pairs"))
            prefix = _PREFIXES.get(model, "") + (negatives if split == "test" else split)
            metrics |= {f"{prefix}_{name}": value for name, value in row.items()}
        if self.reliability is not None:
            metrics["calibration_error"] = calibration_error(self.reliability)
        return {name: value for name, value in metrics.items() if pd.notna(value)}

    def headline(self) -> pd.DataFrame:
        """The test scores as text."""
        rows = self.table.query("split == 'test'")
        scores = rows[list(_HEADLINE)].rename(columns=_HEADLINE).map("{:.4f}".format, "ignore")
        names = rows["model"].replace({n: f"  {n}" for n in _PREFIXES}).rename("Test scores")
        parts = names, rows["negatives"], scores.fillna(""), rows["pairs"].map("{:,}".format)
        return pd.concat(parts, axis=1)

    def summary(self) -> pd.DataFrame:
        return self.table


def held_out(split: LinkSplit) -> dict[tuple[str, str], Pairs]:
    """The validation and test pairs, by their part and kind of negatives."""
    return {key: each for key, each in split.parts().items() if key[0] != "train" and len(each)}


def pair_table(graph: Graph, split: LinkSplit, logits: np.ndarray) -> pd.DataFrame:
    """One row for each pair of :func:`held_out`, under the user's ids."""
    tables = [
        pairs.to_frame(graph, split.relation).assign(label=pairs.true, split=part, negatives=kind)
        for (part, kind), pairs in held_out(split).items()
    ]
    table = pd.concat(tables, ignore_index=True)
    table.insert(2, "probability", special.expit(logits.astype(np.float64)))
    return table


def score_links(name: str, table: pd.DataFrame, graph: Graph, split: LinkSplit) -> LinkScores:
    """Score a :func:`pair_table`. ``graph`` is the one without validation and test edges."""
    popularity = np.diff(Step(split.relation).back.matrix(graph).indptr)
    by_part = table.groupby(["split", "negatives"])["probability"]
    rows, tails = [], []
    for (part, kind), pairs in held_out(split).items():
        probabilities = by_part.get_group((part, kind)).to_numpy()
        place = {"split": part, "negatives": kind, "pairs": len(pairs)}
        rows.append({"model": name} | place | link_scores(pairs, probabilities))
        if part == "test":
            lots = np.random.default_rng(0).random(len(pairs))
            for baseline, values in {POPULARITY: popularity[pairs.targets], CHANCE: lots}.items():
                scores = link_scores(pairs, values) | {"precision": np.nan}
                rows.append({"model": baseline} | place | scores)
            tails.append((pairs, probabilities))
    pairs, probabilities = tails[0]
    degree = degrees(graph, split.relation.source).to_numpy()[pairs.sources]
    by_degree = pd.DataFrame(
        [
            (span, members.sum(), area_under_curve(pairs[members], probabilities[members]))
            for span, members in long_tail.fifths(degree)
        ],
        columns=["degree", "pairs", "auc"],
    )
    trust = reliability(probabilities, pairs.true, independent=True)
    return LinkScores(pd.DataFrame(rows), by_degree, trust)
