"""Scores of a ranking of true and false pairs. Ties count half, so their order never matters."""

import numpy as np
import pandas as pd

from hetero_experts.data.tasks.pairs import Pairs

HITS = (1, 3, 10)


def area_under_curve(pairs: Pairs, scores: np.ndarray) -> float:
    """The chance that a true pair outranks a false one; NaN unless there are both."""
    from sklearn.metrics import roc_auc_score  # half a second that only link tasks need to spend

    if pairs.true.all() or not pairs.true.any() or not np.isfinite(scores).all():
        return np.nan
    return float(roc_auc_score(pairs.true, scores))


def link_scores(pairs: Pairs, scores: np.ndarray) -> dict[str, float]:
    """AUC, average precision, precision at a probability of one half, MRR and Hits@k.

    A true pair is ranked among the false pairs of its source. As in HGB, MRR is over the sources
    and takes each one's best true pair. Hits@k is over all true pairs.
    """
    from sklearn.metrics import average_precision_score, precision_score

    table = pd.DataFrame({"source": pairs.sources, "score": scores})
    among_all, among_true = (
        part.groupby("source")["score"].rank(ascending=False) for part in (table, table[pairs.true])
    )
    ranks = 1 + among_all[pairs.true] - among_true
    return {
        "auc": area_under_curve(pairs, scores),
        "average_precision": float(average_precision_score(pairs.true, scores)),
        "precision": float(precision_score(pairs.true, scores > 0.5, zero_division=0)),
        "mrr": float((1 / ranks.groupby(table["source"]).min()).mean()),
    } | {f"hits_at_{k}": float((ranks <= k).mean()) for k in HITS}
