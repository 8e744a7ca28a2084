"""Reads ``node.dat``, and turns global ids into rows within a type."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from hetero_experts.data.readers.archives import Folder, member
from hetero_experts.data.readers.dat.folders import NODES
from hetero_experts.data.readers.dat.info import Info
from hetero_experts.data.readers.vectors import parse_vectors
from hetero_experts.errors import InputError

_BATCH_BYTES = 2**20


@dataclass(frozen=True, eq=False)
class Nodes:
    """Each type's global ids in the file's order, and its attributes if it has any."""

    ids: dict[str, pd.Index]
    attributes: dict[str, sparse.csr_array]

    def rows(self, ids: pd.Index | pd.Series, expected: str = "") -> tuple[str, np.ndarray]:
        """Return the one type that these nodes have, by default the first's, and their rows."""
        values = np.asarray(ids)
        name = expected or self._type_of(values[0])
        rows = self.ids[name].get_indexer(values)
        if len(others := values[rows < 0]):
            raise InputError(
                f"nodes of one type are expected, not of {name} and {self._type_of(others[0])} "
                f"(node {others[0]})."
            )
        return name, rows.astype(np.int32)

    def _type_of(self, node: int) -> str:
        for name, ids in self.ids.items():
            if node in ids:
                return name
        raise InputError(f"node {node} is not in {NODES}.")


def read_nodes(folder: Folder, info: Info) -> Nodes:
    """Read the nodes in batches. Their types may come in any order."""
    ids: dict[int, list[int]] = defaultdict(list)
    blocks: dict[int, list[sparse.csr_array]] = defaultdict(list)
    with member(folder, NODES) as file:
        while batch := file.read(_BATCH_BYTES) + file.readline():  # whole lines
            for kind, rows in _rows_by_type(batch).items():
                ids[kind] += [int(row[0]) for row in rows]
                blocks[kind].append(parse_vectors([b"".join(row[3:]) for row in rows]))
                if blocks[kind][-1].shape[1] != blocks[kind][0].shape[1]:
                    raise InputError(f"nodes of type {kind} differ in their number of attributes.")
        indexes = {info.type_name(kind): pd.Index(ids[kind], np.int64) for kind in sorted(ids)}
        if not indexes:
            raise InputError("it lists no node.")
    refuse_repeats(pd.Index(np.concatenate(list(indexes.values()))), NODES)
    attributed = [kind for kind, each in blocks.items() if each[0].shape[1]]
    return Nodes(indexes, {info.type_name(k): sparse.vstack(blocks.pop(k)) for k in attributed})


def refuse_repeats(ids: pd.Index, place: str) -> None:
    """Refuse ids that name a node twice."""
    if not ids.is_unique:
        raise InputError(f"node {ids[ids.duplicated()][0]} appears twice in {place}.")


def _rows_by_type(batch: bytes) -> dict[int, list[list[bytes]]]:
    rows = defaultdict(list)
    for line in filter(None, map(bytes.rstrip, batch.split(b"\n"))):
        row = line.split(b"\t", 3)
        if len(row) < 3:
            raise InputError("expected the tab-separated columns id, name, type, attributes.")
        rows[int(row[2])].append(row)
    return rows
