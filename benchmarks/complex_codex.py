"""Check the ComplEx trainer on CoDEx-M, whose published filtered MRR is 0.337.

    python benchmarks/complex_codex.py [--test] [--epochs 26] [--dim 256] ...

It reads ``train.txt``, ``valid.txt`` and ``test.txt`` from ``$HETERO_EXPERTS_DATA/codex_m``, and
scores the test triples only when asked to. CoDEx is by Tara Safavi and Danai Koutra (EMNLP 2020,
https://github.com/tsafavi/codex, MIT licence).
"""

import argparse
import os
import time
from pathlib import Path

import numpy as np
import pandas as pd
import torch

from hetero_experts import Graph
from hetero_experts.config import EmbeddingSettings
from hetero_experts.learning.embeddings.complex import ComplexVectors, train_complex
from hetero_experts.nn.embeddings import complex_queries

COLUMNS = ["head", "relation", "tail"]
QUERIES_AT_ONCE = 256


def read_splits(folder: Path) -> dict[str, pd.DataFrame]:
    """Return the triples of each split."""
    return {
        name: pd.read_csv(folder / f"{name}.txt", sep="\t", names=COLUMNS)
        for name in ("train", "valid", "test")
    }


def to_graph(triples: pd.DataFrame) -> Graph:
    """Build a graph with one node type."""
    groups = triples.groupby("relation")[["head", "tail"]]
    return Graph.from_frames(edges={("entity", name, "entity"): ends for name, ends in groups})


def to_questions(graph: Graph, triples: pd.DataFrame) -> pd.DataFrame:
    """Ask for each triple's tail, and for its head."""
    heads, tails = (graph.rows("entity", triples[end]) for end in ("head", "tail"))
    relations = pd.Index([each.name for each in graph.edges]).get_indexer(triples["relation"])
    return pd.DataFrame(
        {
            "node": np.r_[heads, tails],
            "direction": np.r_[2 * relations, 2 * relations + 1],
            "answer": np.r_[tails, heads],
        }
    )


def filtered_ranks(model: ComplexVectors, asked: pd.DataFrame, true: pd.DataFrame) -> np.ndarray:
    """Rank each answer among the nodes that no true triple gives. A tie counts against it."""
    nodes = torch.from_numpy(model.nodes)
    relations = torch.from_numpy(model.relations).flatten(0, 1)
    answers = true["answer"].to_numpy()
    places = true.groupby(["node", "direction"]).indices
    ranks = []
    for chunk in torch.tensor(asked.to_numpy()).split(QUERIES_AT_ONCE):
        scores = (complex_queries(nodes[chunk[:, 0]], relations[chunk[:, 1]]) @ nodes.T).numpy()
        for row, (node, direction, answer) in zip(scores, chunk.tolist(), strict=True):
            wanted = row[answer]
            row[answers[places[node, direction]]] = -np.inf
            ranks.append(1 + len(row) - np.count_nonzero(row < wanted))
    return np.array(ranks)


def main() -> None:
    """Train once, and print a row of a Markdown table for each split that is scored."""
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--test", action="store_true", help="score test.txt as well as valid.txt")
    parser.add_argument("--epochs", type=int, default=26)
    parser.add_argument("--dim", type=int, default=256, help="real numbers in a vector")
    parser.add_argument("--batch", type=int, default=1536, help="triples, whose ends are negatives")
    parser.add_argument("--rate", type=float, default=0.2)
    parser.add_argument("--penalty", type=float, default=0.02)
    arguments = parser.parse_args()
    if "HETERO_EXPERTS_DATA" not in os.environ:
        parser.error("set HETERO_EXPERTS_DATA to the folder that holds codex_m")
    splits = read_splits(Path(os.environ["HETERO_EXPERTS_DATA"], "codex_m"))
    graph = to_graph(splits["train"])

    start = time.process_time()
    model = train_complex(
        graph,
        EmbeddingSettings(embedding_dim=arguments.dim, embedding_epochs=arguments.epochs),
        batch_edges=arguments.batch,
        rate=arguments.rate,
        penalty=arguments.penalty,
    )
    print(f"{vars(arguments)}: {time.process_time() - start:.0f} s of CPU\n")

    true = to_questions(graph, pd.concat(splits.values()))
    print("| Split | MRR | Hits@1 | Hits@3 | Hits@10 |\n|---|---|---|---|---|")
    for name in ["valid", "test"] if arguments.test else ["valid"]:
        ranks = filtered_ranks(model, to_questions(graph, splits[name]), true)
        scores = [np.mean(1 / ranks), *(np.mean(ranks <= k) for k in (1, 3, 10))]
        print(f"| {name} | {' | '.join(f'{score:.3f}' for score in scores)} |")


if __name__ == "__main__":
    main()
