"""Refuses a ``graph.yml`` whose graph would hold the answers to its task, or their future."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import permutations
from pathlib import Path

from hetero_experts.data.graphs.graph import Relation
from hetero_experts.data.readers.tables.headers import plain
from hetero_experts.data.readers.tables.sources import find_files
from hetero_experts.data.readers.tables.spec import Edges, GraphSpec, Nodes, Table
from hetero_experts.errors import InputError, preview


def task_columns(spec: GraphSpec, folder: Path) -> list[tuple[str, Callable[[Table], bool]]]:
    """The columns of the labels and the parts, each with a test of whether a table holds it."""
    goal, link = spec.task.classify, spec.task.link
    found: list[tuple[str, Table]] = []
    if goal and (table := goal.labels or spec.nodes.get(goal.type)):
        found = [(name, table) for name in goal.columns]
    elif link and link.parts and link.parts.column:
        relation = link.find(spec.edges)
        found = [(link.parts.column, e) for e in spec.edges if e.relation == relation]
    return [(name, partial(_overlap, folder, table)) for name, table in found]


def refuse_task_leaks(spec: GraphSpec, folder: Path) -> None:
    """Refuse a graph that holds the column of the labels, or the one that divides them."""
    goal = spec.task.classify
    for name, holds in task_columns(spec, folder):
        what, given = ("label", "answers") if goal and name == goal.label else ("`parts`", "split")
        for table, role, columns in _uses(spec):
            if plain(name) in map(plain, columns) and holds(table):
                raise InputError(
                    f"the {what} column {name!r} is also {role}, which would give the {given} "
                    "away. Remove it there."
                )


def refuse_link_leaks(spec: GraphSpec, relation: Relation, folder: Path) -> None:
    """Refuse a node table in which one end of the edges to predict is a feature of the other."""
    for entry in (entry for entry in spec.edges if entry.relation == relation):
        for own, other in permutations((entry.source, entry.target)):
            table = spec.nodes.get(own.type)
            if (
                table
                and [*map(plain, table.id)] == [*map(plain, own.column)]
                and {*map(plain, other.column)} <= {plain(f.column) for f in table.features}
                and _overlap(folder, table, entry)
            ):
                raise InputError(
                    f"{preview(map(repr, other.column))} is an end of {entry.name!r} and also a "
                    f"feature of {own.type!r}, which would give the answers away. Remove it there."
                )


def with_shared_times(spec: GraphSpec, folder: Path) -> GraphSpec:
    """Give an edge entry without ``time`` the one that other entries name for the same rows."""

    def place(table: Table) -> tuple:
        return find_files(table, folder), table.sheet, table.columns

    def dated(entry: Edges) -> Edges:
        others: list[Nodes | Edges] = [*spec.nodes.values(), *spec.edges]
        times = {other.time for other in others if other.time and place(other) == place(entry)}
        if entry.time or not times:
            return entry
        if len(times) > 1:
            raise InputError(f"the table of {entry.name!r} has several times. Give it a `time`.")
        return entry.model_copy(update={"time": times.pop()})

    return spec.model_copy(update={"edges": [*map(dated, spec.edges)]})


def check_times(spec: GraphSpec, notes: list[str]) -> None:
    """Refuse a split by time that has no times to go by, and point out what it cannot cut."""
    goal, link, parts = spec.task.classify, spec.task.link, spec.task.parts
    named: list[tuple[str, Nodes | Edges]] = [*spec.nodes.items()]
    named += [(entry.name, entry) for entry in spec.edges]
    timed = any(t.time for _, t in named) or bool(goal and goal.labels and goal.labels.time)
    if not (parts and parts.test_from):
        if timed and (goal or link):
            notes.append("`time` has no effect, as the task has no `parts` with `test_from`.")
        return
    if any(table.isolated == "drop" for table in spec.nodes.values()):
        raise InputError("`isolated: drop` would choose nodes by later edges than `test_from`.")
    if link:
        relation = link.find(spec.edges)
        if not any(entry.time for entry in spec.edges if entry.relation == relation):
            raise InputError(f"`test_from` needs a `time` on the edges of {relation.name!r}.")
    if not timed:
        raise InputError("`test_from` needs a `time` on the table of the nodes or their labels.")
    if timeless := dict.fromkeys(repr(name) for name, table in named if not table.time):
        notes.append(
            f"Without a `time`, {preview(timeless, 20)} count as always there, apart from the "
            "edges of later nodes."
        )
    for name, table in spec.nodes.items():
        if table.time and plain(table.time.column) in (plain(f.column) for f in table.features):
            notes.append(
                f"{name}: its time {table.time.column!r} is also a feature, in which later nodes "
                "lie outside all that is learned from."
            )


def _uses(spec: GraphSpec) -> Iterator[tuple[Table, str, list[str]]]:
    """Each table's columns that shape the graph, and as what."""
    for name, table in spec.nodes.items():
        yield table, f"a feature of {name!r}", [feature.column for feature in table.features]
        yield table, f"the time of {name!r}", [table.time.column] if table.time else []
    for entry in spec.edges:
        yield entry, f"an end of {entry.name!r}", entry.source.column + entry.target.column
        yield entry, f"the weight of {entry.name!r}", [entry.weight] if entry.weight else []
        yield entry, f"the time of {entry.name!r}", [entry.time.column] if entry.time else []


def _overlap(folder: Path, one: Table, other: Table) -> bool:
    """Whether two entries may read the same cells. A missing file is reported when it is read."""
    if one.sheet and other.sheet and plain(one.sheet) != plain(other.sheet):
        return False
    try:
        return not set(find_files(one, folder)).isdisjoint(find_files(other, folder))
    except InputError:
        return False
