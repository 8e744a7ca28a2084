import numpy as np
import pytest
import yaml
from scipy import sparse


@pytest.fixture(autouse=True)
def _no_downloads(monkeypatch):
    monkeypatch.setenv("HETERO_EXPERTS_MIRROR", "nowhere://")


@pytest.fixture
def write(tmp_path):
    """Write files from text, bytes or, as YAML, a dictionary; return the first one's path."""

    def write(files):
        for name, content in files.items():
            path = tmp_path / name
            path.parent.mkdir(parents=True, exist_ok=True)
            text = yaml.safe_dump(content, sort_keys=False) if type(content) is dict else content
            path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return tmp_path / next(iter(files))

    return write


@pytest.fixture
def heco_folder(write):
    """Four papers in the layout of HeCo's ACM."""
    pairs = {"small/pa.txt": "0\t0\n1\t0\n2\t1\n3\t2\n3\t0\n", "small/ps.txt": "0\t1\n3\t0\n"}
    folder = write(pairs).parent
    np.save(folder / "labels.npy", np.array([1.0, 0.0, 2.0, 0.0]))
    sparse.save_npz(folder / "p_feat.npz", sparse.csr_matrix(np.arange(8.0).reshape(4, 2)))
    for size in (20, 40, 60):
        for part, ids in {"train": [3, 0], "val": [1], "test": [2]}.items():
            np.save(folder / f"{part}_{size}.npy", np.array(ids))
    return folder
