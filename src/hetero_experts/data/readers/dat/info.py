"""Reads the names in ``info.dat``, which is JSON or plain tables."""

import json
import re
from dataclasses import dataclass, field

from hetero_experts.data.graphs.graph import Relation
from hetero_experts.data.readers.archives import Folder, member
from hetero_experts.errors import InputError


@dataclass(frozen=True)
class Info:
    """What the owners say of their files.

    Attributes:
        types: The name of each node type, by its number.
        meanings: What each relation means, such as ``paper-cite-paper``, by its number.
        tested: The number of the relation in HNE's ``link.dat.test``.
        width: The number of attributes that HNE announces for every node.
    """

    types: dict[int, str] = field(default_factory=dict)
    meanings: dict[int, str] = field(default_factory=dict)
    tested: int | None = None
    width: int | None = None

    def type_name(self, number: int) -> str:
        return self.types.get(number, f"type{number}")

    def relation(self, number: int, source: str, target: str) -> Relation:
        """``paper-cite-paper`` is named ``cite``; a meaning without a verb, ``paper_author``."""
        verb = _words(self.meanings.get(number, ""))[1:-1]
        return Relation(source, "_".join(verb or [source, target]), target)


def read_info(folder: Folder) -> Info:
    """Read ``info.dat``, which may be absent."""
    if not (folder / "info.dat").is_file():
        return Info()
    with member(folder, "info.dat") as file:
        text = file.read().decode("utf-8-sig")
        types, meanings = _from_json(text) if text.lstrip().startswith("{") else _from_tables(text)
        names = {int(number): "_".join(_words(name)) for number, name in types}
        if len(set(names.values())) < len(names):
            raise InputError("two node types have one name.")
        return Info(
            names,
            {int(number): meaning for number, meaning in meanings},
            tested=_number(r"Targeting: Link Type *\( *\d+ *, *\d+ *, *(\d+)", text),
            width=_number(r"Attribute Dimension: *(\d+)", text),
        )


_Numbered = list[tuple[str, str]]


def _from_json(text: str) -> tuple[_Numbered, _Numbered]:
    info = json.loads(text)
    try:
        types = info.get("node.dat", {}).get("node type", {}).items()
        links = info.get("link.dat", {}).get("link type", {}).items()
        meanings = [(number, str(link.get("meaning", ""))) for number, link in links]
    except AttributeError:
        raise InputError("expected 'node type' and 'link type' to map numbers to names.") from None
    return [(number, str(name)) for number, name in types], meanings


def _from_tables(text: str) -> tuple[_Numbered, _Numbered]:
    text = text.partition("label.dat")[0]  # the last table names the classes
    types = re.findall(r"^(\d+)[ \t]+([^\d\s].*?)\s*$", text, re.MULTILINE)
    return types, re.findall(r"^(\d+)[ \t]+\d+[ \t]+\d+[ \t]+(\S+)", text, re.MULTILINE)


def _number(pattern: str, text: str) -> int | None:
    return int(found[1]) if (found := re.search(pattern, text)) else None


def _words(name: str) -> list[str]:
    return re.findall(r"\w+", name.lower())
