"""The scores that a study knows: their names, their titles and which are shown unasked."""

import pandas as pd

VALIDATION = "validation_"

_F1 = {"macro_f1": "Macro-F1", "micro_f1": "Micro-F1"}
_REST = {f"rest_{name}": f"{title} (rest)" for name, title in _F1.items()}
_LONG_TAIL = {
    "low_degree_macro_f1": "low-degree Macro-F1",
    "low_degree_micro_f1": "low-degree Micro-F1",
    "rare_class_macro_f1": "rare-class Macro-F1",
}
_NEGATIVES = {"fixed": "fixed", "uniform": "uniform", "two_hop": "two-hop"}
_LINK_SCORES = {
    "auc": "AUC",
    "average_precision": "AP",
    "precision": "Precision",
    "mrr": "MRR",
    **{f"hits_at_{rank}": f"Hits@{rank}" for rank in (1, 3, 10)},
}
_LINKS = {
    f"{negatives}_{score}": f"{title} ({kind})"
    for negatives, kind in _NEGATIVES.items()
    for score, title in _LINK_SCORES.items()
}

TITLES = _F1 | _LINKS | _LONG_TAIL | _REST
"""Every test score that can be shown or published."""
SCORES = _F1 | _LINK_SCORES
"""What is also measured on validation data, so that a search can go by it."""
TASK_SCORES = ("macro_f1", "auc")
"""The score that each task goes by."""


def headline_metrics(columns: pd.Index) -> list[str]:
    """The scores that lead a table of runs. Without any, those of node classification."""
    return [name for name in _F1 | _LINKS if name in columns] or list(_F1)


def default_metrics(runs: pd.DataFrame) -> list[str]:
    """What is shown of one data set's runs, the main score first.

    That is both F1 scores; or AUC for each kind of negatives, with precision and MRR for the
    first kind. Any other score follows if it has a published figure.
    """
    measured = runs.columns[runs.notna().any()]
    kinds = [kind for kind in _NEGATIVES if f"{kind}_auc" in measured]
    names = [*_F1, *(f"{kind}_auc" for kind in kinds)]
    names += [f"{kind}_{score}" for kind in kinds[:1] for score in ("precision", "mrr")]
    names += [name for name in TITLES if f"published_{name}" in measured]
    return [name for name in dict.fromkeys(names) if name in measured]


def is_test_score(name: str) -> bool:
    """Whether a column holds any score on test data, a simple baseline's included."""
    is_score = any(f"_{score}_" in f"_{name}_" for score in [*SCORES, "calibration_error"])
    return is_score and "." not in name and not name.startswith(VALIDATION)
