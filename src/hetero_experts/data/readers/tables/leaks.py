"""Refuses a ``graph.yml`` whose graph would hold the answers to its task."""

from itertools import permutations
from pathlib import Path

from hetero_experts.data.graph import Relation
from hetero_experts.data.readers.tables.headers import plain
from hetero_experts.data.readers.tables.sources import find_files
from hetero_experts.data.readers.tables.spec import Classify, GraphSpec
from hetero_experts.errors import InputError, preview


def refuse_label_leaks(spec: GraphSpec, goal: Classify, folder: Path) -> None:
    """Refuse a graph that holds the label column, from which a model would read the answers."""
    label_files = set(find_files(spec.nodes[goal.type], folder))
    uses = [
        (t, f"a feature of {n!r}", [f.column for f in t.features]) for n, t in spec.nodes.items()
    ]
    edge_uses = [
        (e, f"an end of {e.name!r}", e.source.column + e.target.column) for e in spec.edges
    ]
    for table, role, columns in [*uses, *edge_uses]:
        if plain(goal.label) in map(plain, columns) and label_files & set(
            find_files(table, folder)
        ):
            raise InputError(
                f"the label column {goal.label!r} is also {role}, which would give the answers "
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
                and set(find_files(table, folder)) & set(find_files(entry, folder))
            ):
                raise InputError(
                    f"{preview(map(repr, other.column))} is an end of {entry.name!r} and also a "
                    f"feature of {own.type!r}, which would give the answers away. Remove it there."
                )
