"""Makes a node task of a label column."""

import numpy as np
import pandas as pd

from hetero_experts.data.graphs.graph import Graph
from hetero_experts.data.readers.tables.cells import as_lists, note_lookalikes
from hetero_experts.data.readers.tables.nodes import refuse_conflicts
from hetero_experts.data.readers.tables.parts import (
    UNUSED,
    describe,
    parts_by_time,
    read_parts,
    refuse_empty,
)
from hetero_experts.data.readers.tables.rows import Rows
from hetero_experts.data.readers.tables.spec import Classify, Parts
from hetero_experts.data.readers.tables.timeline import Cuts, Timeline
from hetero_experts.data.tasks.nodes import NodeTask, TaskKind
from hetero_experts.errors import InputError, preview


def label_kind(rows: Rows, goal: Classify) -> TaskKind:
    """Tell the kind of task from the label column alone."""
    if rows.items(goal.label, goal.split).isna().all():
        return "unlabelled"
    return "multi-label" if _has_several(rows, goal) else "single-label"


def node_task(
    rows: Rows, ids: pd.Series, goal: Classify, graph: Graph, dated: tuple[Cuts, Timeline] | None
) -> NodeTask:
    """Read the labels in ``rows``, which are about the nodes ``ids``, and divide them."""
    notes, several = rows.notes, _has_several(rows, goal)
    # One row for each node and class, under the number of the row that it came from.
    table = rows.items(goal.label, goal.split).to_frame("label").assign(id=ids).dropna()
    table = _in_graph(table, graph.ids[goal.type], goal, rows)
    table["label"] = _merge_spellings(table["label"], goal, notes)
    if goal.labels:
        _check_repeats(table, several, rows)

    counted = np.ones(len(table), dtype=bool)
    if dated:
        cuts, timeline = dated
        own = cuts.times(rows, goal.labels.time if goal.labels else None).loc[table.index]
        births = timeline.births[goal.type][graph.rows(goal.type, table["id"])]
        table = _date(table, np.maximum(own.to_numpy(), births), cuts, rows)
        counted = table["part"].isin(["train", "validation"]).to_numpy()
    elif goal.parts and goal.parts.column:
        table["part"] = read_parts(rows, goal.parts.column, goal.parts)
        refuse_conflicts(table["part"], table["id"], rows.name, goal.parts.column)

    distinct = ~table.duplicated(["id", "label"]).to_numpy()
    table = table[distinct].set_index("id").rename_axis(None)
    note_lookalikes(table["label"], f"Classes of {goal.label!r}", notes)
    table = table[_in_large_classes(table["label"], counted[distinct], goal, notes)]
    labels = as_lists(table["label"]) if several else table["label"].rename(None)
    if goal.parts is None or table.empty:
        return NodeTask(goal.type, labels)
    split = _divide(table["part"][~table.index.duplicated()], goal.parts, goal.label, notes)
    past = dated[1].before(dated[0].test) if dated else None
    return NodeTask(goal.type, labels, {"official": split}, past, binding=True)


def _has_several(rows: Rows, goal: Classify) -> bool:
    return goal.multilabel or rows.holds_lists(goal.label, goal.split)


def _in_graph(table: pd.DataFrame, known: pd.Index, goal: Classify, rows: Rows) -> pd.DataFrame:
    absent = known.get_indexer(table["id"]) < 0
    if not absent.any():
        return table
    strangers = table["id"][absent].unique()
    if absent.all():
        raise InputError(
            f"{rows.name}: no label names a {goal.type!r} of the graph. The labels have ids like "
            f"{preview(map(repr, strangers[:2]))}, and the graph like "
            f"{preview(map(repr, known[:2]))}."
        )
    rows.notes.append(
        f"{rows.name}: dropped {absent.sum():,} of {len(table):,} labels, which name "
        f"{len(strangers):,} {goal.type} ids that the graph lacks ({preview(strangers, 3)})."
    )
    return table[~absent]


def _merge_spellings(items: pd.Series, goal: Classify, notes: list[str]) -> pd.Series:
    spellings = {other: kept for kept, others in goal.merge.items() for other in others}
    if len(items) and (unused := sorted(set(spellings).difference(items.unique()))):
        notes.append(f"{goal.label}: `merge` names {preview(unused)}, which no label is.")
    if not (renamed := items.isin(spellings)).any():
        return items
    notes.append(
        f"{goal.label}: merged {renamed.sum():,} labels spelled "
        f"{preview(sorted(items[renamed].unique()))}."
    )
    return items.mask(renamed, items.map(spellings))


def _check_repeats(table: pd.DataFrame, several: bool, rows: Rows) -> None:
    ids = table.drop_duplicates()["id"]
    if not several and len(conflicts := ids[ids.duplicated()].unique()):
        raise InputError(
            f"{rows.name}: the rows with the id {preview(map(repr, conflicts), 3)} have different "
            "labels. Keep one for each node or, if a node can have several, set `multilabel: true`."
        )
    if repeats := len(table) - len(ids):
        rows.notes.append(f"{rows.name}: merged {repeats:,} labels that repeat another.")


def _date(table: pd.DataFrame, times: np.ndarray, cuts: Cuts, rows: Rows) -> pd.DataFrame:
    """Put each node in the part of its first label. One that is learned from gets no later one."""
    first = table.assign(time=times).groupby("id")["time"].transform("min")
    late = (first < cuts.test).to_numpy() & ~(times < cuts.test)
    if late.any():
        rows.notes.append(
            f"{rows.name}: dropped {late.sum():,} labels that are not from before `test_from`, "
            "of nodes that have earlier ones."
        )
    return table.assign(part=parts_by_time(first, cuts))[~late]


def _in_large_classes(
    items: pd.Series, counted: np.ndarray, goal: Classify, notes: list[str]
) -> np.ndarray:
    """Only the ``counted`` labels make a class large, so that later ones decide nothing."""
    sizes = items[counted].value_counts().reindex(items, fill_value=0).to_numpy()
    small = (sizes < goal.min_class_size) & (goal.min_class_size > 1)
    if small.any():
        nodes = f"{goal.min_class_size:,} nodes" + " before `test_from`" * (not counted.all())
        if small.all():
            raise InputError(f"No class of {goal.label!r} has {nodes}.")
        classes = sorted(items[small].unique())
        notes.append(
            f"{goal.label}: dropped {small.sum():,} labels of {len(classes):,} classes with fewer "
            f"than {nodes} ({preview(classes, 3)})."
        )
    return ~small


def _divide(found: pd.Series, parts: Parts, label: str, notes: list[str]) -> dict[str, pd.Index]:
    ids = {part: found.index[found == part] for part in ("train", "validation", "test", UNUSED)}
    sizes = {part: len(members) for part, members in ids.items()}
    refuse_empty(sizes, "labelled node", parts)
    drawn = "" if sizes["validation"] else " Validation takes a random share of train."
    notes.append(f"{label}: `parts` divides the labelled nodes into {describe(sizes)}.{drawn}")
    return {part: members for part, members in ids.items() if len(members) and part != UNUSED}
