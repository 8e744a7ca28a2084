"""Time each feature beside its peers, in turns, with the same sizes and threads.

    python -m benchmarks [preparation embeddings precomputed sampled choe whole gpu]

The rows replace their like in ``docs/results/peers.csv``, from which ``make docs`` writes a table.
"""

import argparse
import importlib
import logging
import warnings

import pandas as pd

from benchmarks.projects import ROOT
from benchmarks.race import race

GROUPS = ["preparation", "embeddings", "precomputed", "sampled", "choe", "whole", "gpu"]
RESULTS = ROOT / "docs/results/peers.csv"

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("groups", nargs="*", default=GROUPS)
logging.disable(logging.WARNING)
warnings.simplefilter("ignore")
for group in parser.parse_args().groups:
    rows = []
    for case in importlib.import_module(f"benchmarks.cases.{group}").cases():
        for row in race(case):
            print(*row.values(), sep=" | ", flush=True)
            rows.append({"group": group} | row)
    if not rows:
        continue
    others = pd.read_csv(RESULTS).query("group != @group") if RESULTS.exists() else None
    table = pd.concat([others, pd.DataFrame(rows)])
    table.sort_values("group", key=lambda g: g.map(GROUPS.index), kind="stable").to_csv(
        RESULTS, index=False
    )
