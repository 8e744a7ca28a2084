"""Makes a link task whose held-out pairs a column or their times choose."""

import pandas as pd

from hetero_experts.data.graphs.graph import Graph, Relation
from hetero_experts.data.readers.tables.parts import UNUSED, describe, parts_by_time, refuse_empty
from hetero_experts.data.readers.tables.spec import Parts
from hetero_experts.data.readers.tables.timeline import Cuts, Timeline, joined
from hetero_experts.data.tasks.links import LinkTask
from hetero_experts.data.tasks.pairs import Pairs
from hetero_experts.data.tasks.past import Past

_ENDS = ["source", "target"]
_PARTS = pd.Index([UNUSED, "train", "validation", "test"])


def links_by_column(
    graph: Graph, relation: Relation, table: pd.DataFrame, parts: Parts, notes: list[str]
) -> LinkTask:
    """Put each pair in the last part that any of its rows has."""
    edges = joined(graph, relation, table)
    if blank := (edges["part"] == UNUSED).sum():
        notes.append(f"{relation}: {blank:,} edges in no part of {parts.column!r} count as train.")
    edges["rank"] = _PARTS.get_indexer(edges["part"]).clip(min=1)
    last = edges.groupby(_undirected(relation, edges))["rank"].transform("max")
    if moved := (last > edges["rank"]).sum():
        notes.append(f"{relation}: {moved:,} edges follow their pair into a later part.")
    pairs = edges.assign(part=_PARTS[last.to_numpy()]).drop_duplicates(_ENDS)
    return _task(relation, pairs, parts, notes)


def links_by_time(
    relation: Relation, timeline: Timeline, cuts: Cuts, parts: Parts, notes: list[str]
) -> LinkTask:
    """Hold out the new pairs of nodes that existed, and cut the graph before the first of them.

    A pair is new if nothing linked it in an earlier period. So no held-out pair is in the earlier
    graph, whose edges would otherwise depend on what came later.
    """
    pairs = timeline.events[relation].groupby(_ENDS, as_index=False)["time"].min()
    pairs["part"] = parts_by_time(pairs["time"], cuts)
    met = _first_met(relation, timeline).reindex(pd.MultiIndex.from_frame(pairs[_ENDS]))
    held = pairs["part"].isin(["validation", "test"]).to_numpy()
    new = parts_by_time(met, cuts).to_numpy() == pairs["part"].to_numpy()
    existed = (timeline.births[relation.source][pairs["source"]] < cuts.validation) & (
        timeline.births[relation.target][pairs["target"]] < cuts.validation
    )
    reasons = {
        "have a node that did not yet exist": held & ~existed,
        "were linked before, by another relation or in the other direction": held & existed & ~new,
    }
    skipped = [
        f"{relation}: {mask.sum():,} of {held.sum():,} later pairs {reason}, and are not scored."
        for reason, mask in reasons.items()
        if mask.any()
    ]
    notes += skipped
    pairs.loc[held & ~(existed & new), "part"] = UNUSED
    return _task(relation, pairs, parts, notes, timeline.before(cuts.validation), " ".join(skipped))


def _first_met(relation: Relation, timeline: Timeline) -> pd.Series:
    """When any relation first linked each pair, in either direction."""
    ends, tables = (relation.source, relation.target), []
    for other, events in timeline.events.items():
        if (other.source, other.target) == ends:
            tables.append(events)
        if (other.target, other.source) == ends:
            tables.append(events.rename(columns={"source": "target", "target": "source"}))
    return pd.concat(tables).groupby(_ENDS)["time"].min()


def _undirected(relation: Relation, edges: pd.DataFrame) -> list[pd.Series]:
    if relation.source == relation.target:
        return [edges[_ENDS].min(axis=1), edges[_ENDS].max(axis=1)]
    return [edges["source"], edges["target"]]


def _task(
    relation: Relation,
    pairs: pd.DataFrame,
    parts: Parts,
    notes: list[str],
    past: Past | None = None,
    advice: str = "",
) -> LinkTask:
    if relation.source == relation.target:
        loops = (pairs["source"] == pairs["target"]) & pairs["part"].isin(["validation", "test"])
        if loops.any():
            notes.append(f"{relation}: {loops.sum():,} self-loops are not scored.")
        pairs = pairs[~loops]
    pairs = pairs.sort_values(_ENDS)
    found = {
        part: Pairs.of(*pairs.loc[pairs["part"] == part, _ENDS].to_numpy().T, true=True)
        for part in _PARTS[1:]
    }
    sizes = {part: len(members) for part, members in found.items()}
    refuse_empty(sizes, f"pair of '{relation}'", parts, advice)
    drawn = "" if sizes["validation"] else " Validation takes a random share of train."
    notes.append(f"{relation}: `parts` divides the pairs into {describe(sizes)}.{drawn}")
    return LinkTask(relation, found["test"], found["validation"] or None, past)
