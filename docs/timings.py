"""The tables of ``performance.md``, from the files that the benchmarks write."""

from pathlib import Path

import pandas as pd

RESULTS = Path(__file__).parent / "results"
OURS, REDUCED = "float32", "bfloat16"
_STAGES = ["ingestion", "metapaths", "embeddings", "choe_pretraining", "training", "evaluation"]


def peers_table() -> str:
    """Each task beside its fastest peer."""
    rows = []
    for (task, input), runs in _cases(own=False):
        ours, peers = runs.loc[OURS], runs.drop([OURS, REDUCED], errors="ignore")
        peer = peers.loc[peers["seconds"].idxmin()]
        reduced = runs.loc[REDUCED] if REDUCED in runs.index else None
        shown = [each for each in (ours, reduced, peer) if each is not None]
        rows.append(
            {
                "Task": task,
                "Input": input,
                "Ours (s)": f"{ours.seconds:.3g}",
                "Fastest peer (s)": f"{peer['seconds']:.3g}, {peer.name}",
                "Ratio": f"{peer.seconds / ours.seconds:.1f}",
                "In bfloat16": "" if reduced is None else f"{peer.seconds / reduced.seconds:.1f}",
                "MB": f"{ours.megabytes:,} / {peer.megabytes:,}",
                "Accuracy": " / ".join(f"{e.score:.3f}" for e in shown if pd.notna(e.score)),
            }
        )
    return _markdown(rows)


def overheads_table() -> str:
    """The tasks that are timed against another way of running this project."""
    rows = []
    for (task, input), runs in _cases(own=True):
        for name, seconds in runs["seconds"].drop([OURS, REDUCED], errors="ignore").items():
            ours = runs["seconds"][REDUCED if name.endswith(REDUCED) else OURS]
            cells = task, input, f"{ours:.3g}", f"{seconds:.3g}, {name}", f"{ours / seconds:.2f}"
            rows.append(
                dict(zip(["Task", "Input", "Time (s)", "Against (s)", "Ratio"], cells, strict=True))
            )
    return _markdown(rows)


def scale_table() -> str:
    """Each run's stages at full size, and how its time grew from a tenth of that."""
    rows = []
    for run, table in pd.read_csv(RESULTS / "scale.csv").groupby("run", sort=False):
        full = table[table["scale"] == 1].set_index("stage")
        work = table[table["stage"] != "other"].groupby("scale")["seconds"].sum()
        cells = {stage: f"{r.seconds:.0f} s, {r.gigabytes:.1f} GB" for stage, r in full.iterrows()}
        score = full["score"].max()
        rows.append(
            {"Run": run, **{f"`{s}`": cells.get(s, "") for s in _STAGES if s != "choe_pretraining"}}
            | {"In all": f"{full['seconds'].sum():.0f} s, {full['gigabytes'].max():.1f} GB"}
            | {"Growth": f"{work[1] / work[0.1]:.1f}×", "Score": f"{score:.2f}" * pd.notna(score)}
        )
    return _markdown(rows)


def _cases(*, own: bool) -> pd.api.typing.DataFrameGroupBy:
    table = pd.read_csv(RESULTS / "peers.csv", index_col="contender")
    table["input"] += table["group"].map({"gpu": ", on a GPU"}).fillna("")
    is_own = table["task"].str.contains("HOPE's head|100 trials")
    return table[is_own == own].groupby(["task", "input"], sort=False)


def _markdown(rows: list[dict[str, str]]) -> str:
    lines = [list(rows[0]), ["---"] * len(rows[0]), *(row.values() for row in rows)]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)
