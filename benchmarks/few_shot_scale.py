"""Time CHoE on generated graphs whose meta-paths could not be multiplied out.

    python benchmarks/few_shot_scale.py [--experts diffusion] [--epochs 2] [10000 100000]

Each paper has three authors, mostly of its own class, and one of 20 venues, so the venue view has
a twentieth of all pairs. The same graph is source and target. Peak memory is the process's so far.
"""

import argparse
import resource
import time

import numpy as np
import pandas as pd

import hetero_experts as hx

CLASSES, VENUES = 4, 20


def generate(size: int) -> tuple[hx.Graph, pd.Series]:
    """The graph, and each paper's class."""
    rng, papers = np.random.default_rng(0), np.arange(size)
    classes = rng.integers(CLASSES, size=size)

    def links(each: int, ends: int) -> pd.DataFrame:
        starts = papers.repeat(each)
        strays = rng.integers(CLASSES, size=len(starts))
        fields = np.where(rng.random(len(starts)) < 0.8, classes[starts], strays)
        places = rng.integers(ends // CLASSES, size=len(starts))
        return pd.DataFrame({"paper": starts, "end": CLASSES * places + fields}).drop_duplicates()

    edges = {
        ("paper", "by", "author"): links(3, size // 2),
        ("paper", "in", "venue"): links(1, VENUES),
    }
    return hx.Graph.from_frames(edges=edges), pd.Series(classes)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", nargs="*", type=int, default=[10_000, 100_000])
    parser.add_argument("--experts", default="diffusion")
    parser.add_argument("--epochs", type=int, default=2)
    arguments = parser.parse_args()
    print("| Experts | Nodes | Pool (s) | Few-shot fit (s) | Peak (GB) | Accuracy |")
    print("|---|--:|--:|--:|--:|--:|")
    for size in arguments.sizes:
        graph, labels = generate(size)
        started = time.perf_counter()
        pool = hx.ExpertPool(experts=arguments.experts, epochs=arguments.epochs).fit(graph, "paper")
        pretrained = time.perf_counter()
        model = hx.FewShotClassifier(pool).fit(graph, "paper", labels.groupby(labels).head(5))
        seconds = f"{pretrained - started:.1f} | {time.perf_counter() - pretrained:.1f}"
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
        accuracy = (model.predict(graph, labels.index) == labels).mean()
        print(f"| {arguments.experts} | {size:,} | {seconds} | {peak:.1f} | {accuracy:.2f} |")
