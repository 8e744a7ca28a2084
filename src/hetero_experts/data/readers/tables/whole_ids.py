"""Lets ``7.0``, as pandas writes whole numbers in a column with blanks, join the id ``7``."""

import pandas as pd

from hetero_experts.data.readers.tables.edges import EdgeTables

_WHOLE_FLOAT = r"-?(?:0|[1-9]\d{0,14})\.0"


def with_whole_ids(
    nodes: dict[str, pd.DataFrame], edges: EdgeTables, notes: list[str]
) -> EdgeTables:
    """Take the ``.0`` off edge ends whose ids all have it, if no other id of the type has a point.

    Ids such as the versions ``1.0`` and ``1.5`` therefore stay as they are.
    """
    others = {name: [table.index] for name, table in nodes.items()}
    floats = []
    for relation, pairs in edges.items():
        for end, name in (("source", relation[0]), ("target", relation[2])):
            ids = pairs[end].dropna()
            if len(ids) and ids.str.endswith(".0").all() and ids.str.fullmatch(_WHOLE_FLOAT).all():
                floats.append((relation, end, name))
            else:
                others.setdefault(name, []).append(ids)
    edges = dict(edges)
    for relation, end, name in floats:
        if not any(ids.str.contains(".", regex=False).any() for ids in others.get(name, [])):
            pairs = edges[relation]
            edges[relation] = pairs.assign(**{end: pairs[end].str.removesuffix(".0")})
            notes.append(f"{relation}: took the .0 off the {end} ids, which are whole numbers.")
    return edges
