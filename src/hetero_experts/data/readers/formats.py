"""The formats that can be read."""

from pathlib import Path
from typing import Protocol

from hetero_experts.data.readers import heco, hin_yelp, ogb, tables
from hetero_experts.data.readers.dat import classification
from hetero_experts.data.readers.dat.info import Info
from hetero_experts.data.readers.dat.link_prediction import LinkFormat
from hetero_experts.data.tasks.dataset import Dataset
from hetero_experts.data.tasks.nodes import TaskKind


class Format(Protocol):
    """What a format provides, usually as the functions of a module."""

    def recognises(self, path: Path) -> bool: ...
    def files(self, path: Path) -> list[Path]: ...
    def task_kind(self, path: Path) -> TaskKind: ...
    def read(self, path: Path) -> Dataset: ...


TABLES = "graph.yml"
HECO = "HeCo folder"
HIN_YELP = "HIN Yelp folder"
OGB = "ogbn-mag folder or zip"
DAT_LINKS = "HGB or HNE links"
DAT_LABELS = "HGB folder or zip"  # HNE's labels have the same layout
LASTFM = "HGB LastFM"

# A path has the first format that recognises it. Studies key their caches on these names.
FORMATS: dict[str, Format] = {
    TABLES: tables,
    OGB: ogb,
    DAT_LINKS: LinkFormat(),
    DAT_LABELS: classification,
    HECO: heco,
    HIN_YELP: hin_yelp,
    LASTFM: LinkFormat(Info(types={0: "user", 1: "artist", 2: "tag"})),
}
