"""The data sets that have a name, and where their files come from."""

import os
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import pooch

from hetero_experts.data.readers import ogb
from hetero_experts.data.readers.archives import find_root
from hetero_experts.data.readers.formats import (
    DAT_LABELS,
    DAT_LINKS,
    HECO,
    HIN_YELP,
    LASTFM,
    OGB,
    TABLES,
)
from hetero_experts.errors import InputError, preview
from hetero_experts.progress import notify

_HERE = Path(__file__).parent
_HECO_COMMIT = "20e8ca2042838877b2c815279920218b6bbea1db"
_HECO_ADDRESS = f"https://raw.githubusercontent.com/liun-online/HeCo/{_HECO_COMMIT}/data"
_YELP_ADDRESS = (
    "https://raw.githubusercontent.com/librahu/"
    "HIN-Datasets-for-Recommendation-and-Network-Embedding"
    "/cc05c484b628b08237f0a876fcebf99d736ccbea/Yelp"
)
_HGB_PAGE = "https://github.com/THUDM/HGB"
_HGB_LINKS = f"the link prediction data linked at {_HGB_PAGE}"
_HNE_PAGE = "https://github.com/yangji9181/HNE"
_MAG_ADDRESS = "http://snap.stanford.edu/ogb/data/nodeproppred/mag.zip"
_LABEL_FILES = ("node.dat", "link.dat", "label.dat")
_LINK_FILES = ("node.dat", "link.dat", "link.dat.test")

# The SHA-256 of each file that is pinned, by ``<data set>/<file>``.
CHECKSUMS = dict(line.split() for line in (_HERE / "checksums.txt").read_text().splitlines())


class Known(NamedTuple):
    """A function that returns a data set's path once its files are in place, and its format."""

    find: Callable[[], Path]
    format: str


def _downloaded(name: str, address: str) -> Path:
    root = _data_folder()
    if mirror := os.environ.get("HETERO_EXPERTS_MIRROR"):
        address = f"{mirror.rstrip('/')}/{name}"
    files = [file for file in CHECKSUMS if file.startswith(f"{name}/")]
    missing = [file for file in files if not (root / file).is_file()]
    _compare_with_pinned(name, [root / file for file in files if file not in missing])
    for done, file in enumerate(missing):
        try:
            pooch.retrieve(
                f"{address}/{Path(file).name}", CHECKSUMS[file], Path(file).name, root / name
            )
        except (OSError, ValueError) as error:
            wrong_content = "hash" in str(error)
            cause = "its checksum is not the pinned one" if wrong_content else type(error).__name__
            names = ", ".join(Path(each).name for each in missing[done:])
            raise InputError(
                f"Could not download {file} ({cause}). "
                f"Put {names} from {address}/ in {root / name}."
            ) from error
    return root / name


def _placed(name: str, stem: str, origin: str, files: Sequence[str]) -> Path:
    """Find what the user has fetched by hand: ``<stem>.zip``, or its files, perhaps in ``stem``."""
    folder = _data_folder() / name
    if (archive := folder / f"{stem}.zip").is_file():
        _compare_with_pinned(name, [archive])
        return archive
    if (unpacked := find_root(folder / stem, files[0]) or find_root(folder, files[0])) is None:
        raise InputError(
            f"{name} is not downloaded automatically. Get {stem} from {origin} and put the zip "
            f"at {archive}, or all its contents in {folder}, so that it has {', '.join(files)}."
        )
    if missing := [file for file in files if not (unpacked / file).is_file()]:
        raise InputError(f"{unpacked} lacks {', '.join(missing)}. See {stem} in {origin}.")
    _compare_with_pinned(name, sorted(filter(Path.is_file, unpacked.iterdir())))
    return unpacked


def _data_folder() -> Path:
    return Path(os.environ.get("HETERO_EXPERTS_DATA") or "data/01_raw").expanduser().absolute()


def _compare_with_pinned(name: str, files: Iterable[Path]) -> None:
    """Warn of other data under a known name, such as HGB copies with scrambled test labels."""
    pinned = {file: CHECKSUMS.get(f"{name}/{file.name}") for file in files}
    if changed := [f for f, digest in pinned.items() if digest and pooch.file_hash(f) != digest]:
        notify(
            f"{preview(changed)}: not the checksum of the published data, "
            "so scores may not be comparable with published ones."
        )


def _heco(name: str) -> Known:
    return Known(partial(_downloaded, name, f"{_HECO_ADDRESS}/{name}"), HECO)


def _hgb(name: str, stem: str) -> Known:
    origin = f"the node classification data linked at {_HGB_PAGE}"
    return Known(partial(_placed, name, stem, origin, _LABEL_FILES), DAT_LABELS)


def _hne(name: str, stem: str, format: str) -> Known:
    files = [*(_LINK_FILES if format == DAT_LINKS else _LABEL_FILES), "info.dat"]
    return Known(partial(_placed, name, stem, f"the data linked at {_HNE_PAGE}", files), format)


KNOWN: dict[str, Known] = {
    "planes": Known(lambda: _HERE / "planes.yml", TABLES),
    "players": Known(lambda: _HERE / "players.yml", TABLES),
    "acm": _heco("acm"),
    "dblp": _heco("dblp"),
    "aminer": _heco("aminer"),
    "freebase": _heco("freebase"),
    "hgb_acm": _hgb("hgb_acm", "ACM"),
    "hgb_dblp": _hgb("hgb_dblp", "DBLP"),
    "hgb_imdb": _hgb("hgb_imdb", "IMDB"),
    "hgb_freebase": _hgb("hgb_freebase", "Freebase"),
    "hin_yelp": Known(partial(_downloaded, "hin_yelp", _YELP_ADDRESS), HIN_YELP),
    "lastfm": Known(partial(_placed, "lastfm", "LastFM", _HGB_LINKS, _LINK_FILES), LASTFM),
    "hne_pubmed": _hne("hne_pubmed", "PubMed", DAT_LINKS),
    "hne_dblp": _hne("hne_dblp", "DBLP", DAT_LABELS),
    "hne_dblp_links": _hne("hne_dblp", "DBLP", DAT_LINKS),
    "hne_yelp": _hne("hne_yelp", "Yelp", DAT_LINKS),
    "ogbn_mag": Known(partial(_placed, "ogbn_mag", "mag", _MAG_ADDRESS, [ogb.COUNTS]), OGB),
}
