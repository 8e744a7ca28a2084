"""From the ``papers`` tables to predictions, with the arguments of ``whole_in_python``."""

import sys
from functools import cache
from pathlib import Path

import dgl
import dgl.function as fn
import pandas as pd
import torch
from scipy import sparse
from sklearn.decomposition import TruncatedSVD
from sklearn.preprocessing import normalize

from benchmarks.peers import plain
from hetero_experts.config import HopeSettings
from hetero_experts.learning.hope.network import Network
from hetero_experts.learning.hope.registry import Layout

action, _, path, epochs = sys.argv[1:]
folder, others = Path(path).parent, ("author", "venue")
papers = pd.read_csv(folder / "nodes.csv", engine="pyarrow", index_col="id")
edges = {}
for number, name in enumerate(others):
    table = pd.read_csv(folder / f"edges{number}.csv", engine="pyarrow")
    ends = papers.index.get_indexer(table["a"]), table["b"].factorize()[0]
    edges |= {("paper", f"to_{name}", name): ends, (name, f"of_{name}", "paper"): ends[::-1]}
g = dgl.heterograph(
    edges,
    {"paper": len(papers)} | {k[2]: e[1].max() + 1 for k, e in edges.items() if k[2] in others},
    torch.int32,
)
stored = torch.load("peer.pt") if action == "predict" else {}

features = {}
for name in g.ntypes:
    links = [g.adj_external(scipy_fmt="csr", etype=k) for k in g.canonical_etypes if k[0] == name]
    incidence = normalize(sparse.hstack(links, format="csr", dtype="float32"))
    if name not in stored:
        svd = TruncatedSVD(min(64, incidence.shape[0]), n_iter=3).fit(incidence)
        stored[name] = torch.from_numpy(svd.components_.T.copy())
    features[name] = torch.from_numpy(incidence @ stored[name].numpy())


@cache
def channel(*types: str) -> torch.Tensor:
    """The mean features along a meta-path."""
    if len(types) == 1:
        return features[types[0]]
    etype = next(k for k in g.canonical_etypes if (k[2], k[0]) == types[:2])
    g.nodes[types[1]].data["x"] = channel(*types[1:])
    g.update_all(fn.copy_u("x", "m"), fn.mean("m", "h"), etype=etype)
    return g.nodes[types[0]].data["h"]


paths = level = [("paper",)]
for _ in range(4):
    level = [
        (*each, end) for each in level for end in (others if each[-1] == "paper" else ["paper"])
    ]
    paths = paths + level
channels = {"-".join(each): channel(*each) for each in paths}
x, (y, classes) = torch.cat([*channels.values()], 1), papers["label"].factorize()
settings = HopeSettings(epochs=int(epochs))
widths = {name: each.shape[1] for name, each in channels.items()}
network = plain.plain(Network(widths, Layout(), len(classes), settings))
if action == "train":
    rows, held_out, _ = torch.randperm(len(x)).tensor_split([len(x) * 16 // 25, len(x) * 4 // 5])
    network = plain.fit(network, x, rows, torch.tensor(y)[rows], held_out, settings)
    torch.save(stored | {"weights": network.state_dict()}, "peer.pt")
else:
    network.load_state_dict(stored["weights"])
predictions = classes[plain.predict(network.eval(), x).argmax(1)]
pd.Series(predictions, papers.index).to_csv("predictions.csv")
