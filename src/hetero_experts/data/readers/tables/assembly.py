"""Puts the tables of a ``graph.yml`` together into a graph and its task."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

import pandas as pd

from hetero_experts.data.graphs.frames import build_graph
from hetero_experts.data.graphs.graph import Graph
from hetero_experts.data.readers.faults import reading
from hetero_experts.data.readers.tables import leaks
from hetero_experts.data.readers.tables.cells import note_lookalikes
from hetero_experts.data.readers.tables.edges import EdgeTables, merge_entries, read_edges
from hetero_experts.data.readers.tables.headers import plain
from hetero_experts.data.readers.tables.held_out import links_by_column, links_by_time
from hetero_experts.data.readers.tables.labels import label_kind, node_task
from hetero_experts.data.readers.tables.nodes import NodeTable, read_keyed, read_nodes
from hetero_experts.data.readers.tables.sources import find_files
from hetero_experts.data.readers.tables.spec import GraphSpec, Nodes, Table, load_spec
from hetero_experts.data.readers.tables.timeline import Cuts, Timeline
from hetero_experts.data.readers.tables.whole_ids import with_whole_ids
from hetero_experts.data.tasks.dataset import Dataset, Task
from hetero_experts.data.tasks.links import LinkTask
from hetero_experts.data.tasks.nodes import NodeTask, TaskKind
from hetero_experts.errors import InputError, unknown_name
from hetero_experts.progress import notify

AnyTable = TypeVar("AnyTable", bound=Table)


def recognises(path: Path) -> bool:
    """Whether this is a YAML file."""
    return path.is_file() and path.suffix.lower() in (".yml", ".yaml")


def files(path: Path) -> list[Path]:
    """List the ``graph.yml`` and then its tables' files, in the order that it names them."""
    spec = _checked_spec(path)
    tables = [*spec.nodes.values(), *spec.edges]
    found = [file for table in tables for file in find_files(table, path.parent)]
    if (goal := spec.task.classify) and goal.labels:
        with suppress(InputError):  # tables to predict on come without it
            found += find_files(goal.labels, path.parent)
    return list(dict.fromkeys([path, *found]))


def task_kind(path: Path) -> TaskKind:
    """Read only the ids and labels, which may turn out to be all blank."""
    spec = _checked_spec(path)
    if not (goal := spec.task.classify):
        return "link" if spec.task.link else "unlabelled"
    rows, _ = read_keyed(goal.labels or spec.nodes[goal.type], [goal.label], path.parent, [])
    return label_kind(rows, goal)


def splits_by_time(path: Path) -> bool:
    """Whether the ``official`` split goes by time."""
    parts = load_spec(path).task.parts
    return bool(parts and parts.test_from)


def read(path: Path) -> Dataset:
    """Read every table and join them."""
    spec, folder, notes = _checked_spec(path), path.parent, list[str]()
    goal, link = spec.task.classify, spec.task.link
    with reading(path):
        cuts = Cuts.of(spec.task.parts)
        spec = leaks.with_shared_times(spec, folder) if cuts else spec
        leaks.check_times(spec, notes)

    labelled = {goal.type: goal} if goal and not goal.labels else {}
    nodes = {
        name: read_nodes(table, folder, notes, labelled.get(name), cuts)
        for name, table in spec.nodes.items()
    }
    divided = {link.find(spec.edges): link.parts} if link else {}
    tables = [
        read_edges(entry, folder, notes, cuts=cuts, parts=divided.get(entry.relation))
        for entry in spec.edges
    ]
    graph, edges = _join(spec, nodes, tables, notes)

    times = {name: table.times for name, table in nodes.items()}
    dated = (cuts, Timeline.of(graph, times, edges)) if cuts else None
    task = _read_task(spec, folder, graph, nodes, edges, dated, notes)
    later = [note for note in dict.fromkeys(notes) if note not in graph.notes]
    for note in later:
        notify(note)
    return Dataset(replace(graph, notes=(*graph.notes, *later)), task)


def read_graph(path: Path, texts: Collection[tuple[str, str]]) -> Graph:
    """Read the whole graph, and nothing that only the task needs. A relation may be empty."""
    spec, folder, notes = load_spec(path), path.parent, list[str]()
    task_columns = leaks.task_columns(spec, folder)

    def unfiltered(table: AnyTable) -> AnyTable:
        skipped = [plain(name) for name, holds in task_columns if holds(table)]
        where = {name: rule for name, rule in table.where.items() if plain(name) not in skipped}
        for name in sorted(table.where.keys() - where.keys()):
            notes.append(f"{', '.join(table.file)}: `where` on the task's {name!r} is skipped.")
        return table.model_copy(update={"where": where})

    def typed(name: str, table: Nodes) -> Nodes:
        features = [
            each.model_copy(update={"type": "category"})
            if (name, each.column) in texts and not each.type
            else each
            for each in table.features
        ]
        return unfiltered(table).model_copy(update={"features": features})

    nodes = {name: read_nodes(typed(name, t), folder, notes) for name, t in spec.nodes.items()}
    tables = [read_edges(unfiltered(e), folder, notes, may_be_empty=True) for e in spec.edges]
    return _join(spec, nodes, tables, notes)[0]


def _checked_spec(path: Path) -> GraphSpec:
    spec = load_spec(path)
    ends = [end.type for entry in spec.edges for end in (entry.source, entry.target)]
    with reading(path):
        if link := spec.task.link:
            leaks.refuse_link_leaks(spec, link.find(spec.edges), path.parent)
        elif spec.task.node_type not in (known := dict.fromkeys([*spec.nodes, *ends])):
            raise unknown_name("node type", spec.task.node_type, known)
        if (goal := spec.task.classify) and not goal.labels and goal.type not in spec.nodes:
            raise InputError(
                f"{goal.type!r} needs a table under `nodes` to hold its labels, or one under "
                "`task.classify.labels`."
            )
        leaks.refuse_task_leaks(spec, path.parent)
    return spec


def _join(
    spec: GraphSpec, nodes: dict[str, NodeTable], tables: list[pd.DataFrame], notes: list[str]
) -> tuple[Graph, EdgeTables]:
    """The graph, and the rows of each of its relations."""
    attributes = {name: table.attributes for name, table in nodes.items()}
    edges = with_whole_ids(attributes, merge_entries(spec.edges, tables, notes), notes)
    mentions: dict[str, list[pd.Series]] = {name: [] for name in attributes}
    for (source, _, target), pairs in edges.items():
        mentions.setdefault(source, []).append(pairs["source"])
        mentions.setdefault(target, []).append(pairs["target"])
    for name, columns in mentions.items():
        listed = [attributes[name].index.to_series()] if name in attributes else []
        note_lookalikes(pd.concat(listed + columns, ignore_index=True), f"Ids of {name!r}", notes)
        if listed and columns and spec.nodes[name].isolated == "drop":
            linked = pd.Index(pd.concat(columns).unique()).get_indexer(listed[0]) >= 0
            notes.append(f"{name}: dropped {(~linked).sum():,} nodes that no edge mentions.")
            attributes[name] = attributes[name][linked]
    graph = build_graph(attributes, dict(edges.items()), spec.unlisted, spec.metapaths, notes)
    return graph, edges


def _read_task(
    spec: GraphSpec,
    folder: Path,
    graph: Graph,
    nodes: dict[str, NodeTable],
    edges: EdgeTables,
    dated: tuple[Cuts, Timeline] | None,
    notes: list[str],
) -> Task:
    if link := spec.task.link:
        relation = link.find(spec.edges)
        if link.parts is None:
            return LinkTask(relation)
        if dated:
            return links_by_time(relation, dated[1], dated[0], link.parts, notes)
        return links_by_column(graph, relation, edges[relation], link.parts, notes)
    if not (goal := spec.task.classify):
        return NodeTask(spec.task.node_type)
    if goal.labels is None:
        return node_task(nodes[goal.type].rows, nodes[goal.type].ids, goal, graph, dated)
    timed = [goal.labels.time.column] if dated and goal.labels.time else []
    rows, ids = read_keyed(goal.labels, goal.columns + timed, folder, notes)
    return node_task(rows, ids, goal, graph, dated)
