"""Puts the tables of a ``graph.yml`` together into a graph and its task."""

from pathlib import Path

import pandas as pd

from hetero_experts.data.dataset import Dataset
from hetero_experts.data.frames import build_graph
from hetero_experts.data.graph import Graph, Relation
from hetero_experts.data.links import LinkTask
from hetero_experts.data.readers.faults import reading
from hetero_experts.data.readers.tables.cells import as_lists, note_lookalikes
from hetero_experts.data.readers.tables.labels import tidy_labels
from hetero_experts.data.readers.tables.leaks import refuse_label_leaks, refuse_link_leaks
from hetero_experts.data.readers.tables.rows import Rows
from hetero_experts.data.readers.tables.sources import find_files
from hetero_experts.data.readers.tables.spec import Classify, Edges, GraphSpec, Nodes, load_spec
from hetero_experts.data.tasks import NodeTask, TaskKind
from hetero_experts.errors import InputError, preview, unknown_name

EdgeTables = dict[tuple[str, str, str], pd.DataFrame]


def recognises(path: Path) -> bool:
    """Whether this is a YAML file."""
    return path.is_file() and path.suffix.lower() in (".yml", ".yaml")


def files(path: Path) -> list[Path]:
    """List the ``graph.yml`` and then its tables' files, in the order that it names them."""
    spec = _checked_spec(path)
    tables = [*spec.nodes.values(), *spec.edges]
    found = [file for table in tables for file in find_files(table, path.parent)]
    return list(dict.fromkeys([path, *found]))


def task_kind(path: Path) -> TaskKind:
    """Read only the ids and labels of the target's table, which may turn out to have no label."""
    spec = _checked_spec(path)
    if not (goal := spec.task.classify):
        return "link" if spec.task.link else "unlabelled"
    table = spec.nodes[goal.type].model_copy(update={"features": []})
    return NodeTask(goal.type, _read_nodes(table, goal, path.parent, [])[1]).kind


def read(path: Path) -> Dataset:
    """Read every table and join them."""
    spec = _checked_spec(path)
    notes: list[str] = []
    link, nodes = spec.task.link, {}
    task = LinkTask(link.find(spec.edges)) if link else NodeTask(spec.task.node_type)
    for name, table in spec.nodes.items():
        goal = spec.task.classify if not link and name == spec.task.node_type else None
        nodes[name], labels = _read_nodes(table, goal, path.parent, notes)
        if goal:
            task = NodeTask(name, labels)

    edges = _read_relations(spec.edges, path.parent, notes)
    _note_lookalike_ids(nodes, edges, notes)
    return Dataset(build_graph(nodes, edges, spec.unlisted, spec.metapaths, notes), task)


def read_graph(path: Path) -> Graph:
    """Read the whole graph, and nothing that only the task needs. A relation may be empty."""
    spec, notes = load_spec(path), list[str]()
    nodes = {name: _read_nodes(t, None, path.parent, notes)[0] for name, t in spec.nodes.items()}
    edges = _read_relations(spec.edges, path.parent, notes, may_be_empty=True)
    _note_lookalike_ids(nodes, edges, notes)
    return build_graph(nodes, edges, spec.unlisted, spec.metapaths, notes)


def _checked_spec(path: Path) -> GraphSpec:
    spec = load_spec(path)
    ends = [end.type for entry in spec.edges for end in (entry.source, entry.target)]
    with reading(path):
        if link := spec.task.link:
            refuse_link_leaks(spec, link.find(spec.edges), path.parent)
        elif spec.task.node_type not in (known := dict.fromkeys([*spec.nodes, *ends])):
            raise unknown_name("node type", spec.task.node_type, known)
        if goal := spec.task.classify:
            if goal.type not in spec.nodes:
                raise InputError(f"{goal.type!r} needs a table under `nodes` to hold its labels.")
            refuse_label_leaks(spec, goal, path.parent)
    return spec


def _read_nodes(
    table: Nodes, goal: Classify | None, folder: Path, notes: list[str]
) -> tuple[pd.DataFrame, pd.Series]:
    """Return the attributes and the labels, both by id."""
    columns = table.id + [feature.column for feature in table.features]
    rows = Rows(table, folder, columns + ([goal.label] if goal else []), notes)
    ids = rows.key(table.id)
    if ids.isna().all():
        raise InputError(f"{rows.name}: no row has an id in {preview(map(repr, table.id))}.")
    if ids.hasnans:
        notes.append(f"{rows.name}: dropped {ids.isna().sum():,} of {len(ids):,} rows with no id.")
        ids = ids.dropna()
        rows.frame = rows.frame.loc[ids.index]
    attributes = pd.DataFrame({f.column: rows.attribute(f) for f in table.features}, ids.index)
    items = rows.items(goal.label, goal.split) if goal else pd.Series(dtype=str)

    if not ids.is_unique:
        content = attributes.assign(**({goal.label: as_lists(items)} if goal else {}))
        ids = _merge_repeats(ids, content, rows.name, notes)
        items = items[items.index.isin(ids.index)]
    attributes = attributes.loc[ids.index].set_axis(pd.Index(ids).rename(None))
    labels = items.set_axis(pd.Index(ids[items.index]).rename(None)).rename(None)
    if goal:
        labels = tidy_labels(labels, goal, notes)
        if rows.holds_lists(goal.label, goal.split):
            labels = as_lists(labels)
    return attributes, labels


def _merge_repeats(ids: pd.Series, content: pd.DataFrame, name: str, notes: list[str]) -> pd.Series:
    """Keep the first row of each id, provided that its other rows say the same."""
    for column in content:
        versions = content[column].astype(str).groupby(ids, sort=False).nunique(dropna=False)
        if len(conflicts := versions.index[versions > 1]):
            raise InputError(
                f"{name}: the rows with the id {preview(map(repr, conflicts), 3)} differ in "
                f"{column!r}. Keep one row for each node, or make `id` a list of columns."
            )
    notes.append(f"{name}: merged {ids.duplicated().sum():,} rows that repeat another.")
    return ids.drop_duplicates()


def _read_relations(
    entries: list[Edges], folder: Path, notes: list[str], may_be_empty: bool = False
) -> EdgeTables:
    found: dict[Relation, list[pd.DataFrame]] = {}
    for entry in entries:
        found.setdefault(entry.relation, []).append(_read_edges(entry, folder, notes, may_be_empty))
    for relation, parts in found.items():
        if len(parts) > 1:
            notes.append(f"{relation}: merged {len(parts)} entries into one relation.")
    return {relation: pd.concat(parts) for relation, parts in found.items()}


def _read_edges(entry: Edges, folder: Path, notes: list[str], may_be_empty: bool) -> pd.DataFrame:
    rows = Rows(entry, folder, entry.source.column + entry.target.column, notes, may_be_empty)
    sources, targets = (
        rows.key(end.column) if len(end.column) > 1 else rows.items(end.column[0], end.split)
        for end in (entry.source, entry.target)
    )
    return sources.to_frame("source").join(targets.rename("target"))


def _note_lookalike_ids(
    nodes: dict[str, pd.DataFrame], edges: EdgeTables, notes: list[str]
) -> None:
    spellings = {name: [table.index.to_series()] for name, table in nodes.items()}
    for (source, _, target), pairs in edges.items():
        spellings.setdefault(source, []).append(pairs["source"])
        spellings.setdefault(target, []).append(pairs["target"])
    for name, columns in spellings.items():
        note_lookalikes(pd.concat(columns, ignore_index=True), f"Ids of {name!r}", notes)
