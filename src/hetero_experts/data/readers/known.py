"""The data sets that have a name, and where their files come from."""

import os
from collections.abc import Callable
from functools import partial
from pathlib import Path

import pooch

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

# The SHA-256 of each published file, by ``<data set>/<file>``.
CHECKSUMS = dict(line.split() for line in (_HERE / "checksums.txt").read_text().splitlines())


def _heco(name: str) -> Path:
    return _downloaded(name, f"{_HECO_ADDRESS}/{name}")


def _downloaded(name: str, address: str) -> Path:
    root = _data_folder()
    if mirror := os.environ.get("HETERO_EXPERTS_MIRROR"):
        address = f"{mirror.rstrip('/')}/{name}"
    files = [file for file in CHECKSUMS if file.startswith(f"{name}/")]
    missing = [file for file in files if not (root / file).is_file()]
    _compare_with_published([file for file in files if file not in missing])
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


def _hgb(name: str, archive: str) -> Path:
    folder = _data_folder() / name
    if (folder / archive).is_file():
        _compare_with_published([f"{name}/{archive}"])
        return folder / archive
    for unpacked in (folder, folder / Path(archive).stem):
        if (unpacked / "node.dat").is_file():
            return unpacked
    raise InputError(
        f"{name} has no stable address to download from. Get {archive} from the node "
        f"classification data linked at {_HGB_PAGE} and put it at {folder / archive}."
    )


def _data_folder() -> Path:
    return Path(os.environ.get("HETERO_EXPERTS_DATA") or "data/01_raw").expanduser().absolute()


def _compare_with_published(files: list[str]) -> None:
    """Warn of other data under a known name, such as HGB copies with scrambled test labels."""
    root = _data_folder()
    if changed := [file for file in files if pooch.file_hash(root / file) != CHECKSUMS[file]]:
        notify(
            f"{preview(changed)} in {root}: not the checksum of the published data, "
            "so scores may not be comparable with published ones."
        )


# Each entry returns the data set's path, once its files are in place.
KNOWN: dict[str, Callable[[], Path]] = {
    "planes": lambda: _HERE / "planes.yml",
    "players": lambda: _HERE / "players.yml",
    "acm": partial(_heco, "acm"),
    "dblp": partial(_heco, "dblp"),
    "aminer": partial(_heco, "aminer"),
    "freebase": partial(_heco, "freebase"),
    "hgb_acm": partial(_hgb, "hgb_acm", "ACM.zip"),
    "hgb_dblp": partial(_hgb, "hgb_dblp", "DBLP.zip"),
    "hgb_imdb": partial(_hgb, "hgb_imdb", "IMDB.zip"),
    "hin_yelp": partial(_downloaded, "hin_yelp", _YELP_ADDRESS),
}
