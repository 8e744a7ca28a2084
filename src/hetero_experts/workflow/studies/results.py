"""The table of a study's runs, from which every other output is made."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from hetero_experts.storage import storable
from hetero_experts.workflow.studies.design import Run, Study
from hetero_experts.workflow.studies.differences import variants_imply_methods
from hetero_experts.workflow.studies.metrics import headline_metrics
from hetero_experts.workflow.studies.outcomes import PHASES, Outcome

_VAGUE = {"name", "seed", "source", "target", "test", "validation"}
_SELF_EXPLAINING = {"method", "variant", "baseline.name"}
COSTS = ("parameters", "epochs", *(f"{phase}_seconds" for phase in PHASES), "peak_megabytes")


@storable("study.results")
@dataclass(frozen=True, eq=False)
class Results:
    """A finished study.

    Attributes:
        table: One row for each run.
        notes: What was dropped or left out along the way.
        mlflow_run: The id of the parent run.
        trials: For a search, each trial's state, validation score and settings.
        best: For a search, the best trial's pipeline and parameters, as ``kedro run`` takes them.
    """

    table: pd.DataFrame
    notes: tuple[str, ...]
    mlflow_run: str
    trials: pd.DataFrame | None = None
    best: dict[str, Any] | None = None

    @property
    def failed(self) -> pd.DataFrame:
        return self.table[self.table["status"] == "failed"]

    def summary(self) -> pd.DataFrame:
        return self.table


class Naming:
    """Names each run's *configuration*: all that sets it apart but its data set and seed."""

    def __init__(self, runs: Sequence[Run]) -> None:
        values: dict[str, set[str]] = {}
        for run in runs:
            for key, value in run.coordinates.items():
                values.setdefault(key, set()).add(repr(value))
        leading = [key for key in ("method", "dataset", "source", "variant") if key in values]
        self.keys = list(dict.fromkeys([*leading, *values]))
        implied = variants_imply_methods(pd.DataFrame(run.coordinates for run in runs))
        named = [key for key in self.keys if key not in ["dataset", "seed", *["method"] * implied]]
        self._shown = [
            key for key in named if len(values[key]) > 1 or key not in ("method", "source")
        ]
        self._endings = [key.rpartition(".")[2] for key in self._shown]

    def configuration(self, run: Run) -> str:
        """Such as ``hope, head=linear``."""
        words = []
        for key, ending in zip(self._shown, self._endings, strict=True):
            if key in run.coordinates:
                short = ending if self._endings.count(ending) == 1 and ending not in _VAGUE else key
                prefix = "" if key in _SELF_EXPLAINING else f"{short}="
                words.append(f"{prefix}{_cell(run.coordinates[key])}")
        return ", ".join(words) or run.method


def tabulate(study: Study, outcomes: Sequence[Outcome]) -> pd.DataFrame:
    """One row for each run, with the configuration it is compared with and any published score."""
    runs = [outcome.run for outcome in outcomes]
    naming = Naming(runs)
    peers: dict[str, dict[str, Run]] = {}  # whatever their seeds, which variants need not share
    for run in runs:
        peers.setdefault(run.coordinates["dataset"], {}).setdefault(naming.configuration(run), run)
    baselines = {
        (dataset, name): naming.configuration(_baseline(study, run, list(named.values())))
        for dataset, named in peers.items()
        for name, run in named.items()
    }
    rows = []
    for outcome in outcomes:
        name = naming.configuration(outcome.run)
        baseline = {"baseline": baselines[outcome.run.coordinates["dataset"], name]}
        rows.append(row_of(outcome, name) | baseline | _published(study, outcome.run))
    return table_of(rows, naming.keys)


def row_of(outcome: Outcome, configuration: str) -> dict[str, Any]:
    """What every row holds."""
    coordinates = {key: _cell(value) for key, value in outcome.run.coordinates.items()}
    status = {"status": "failed" if outcome.error else "completed", "error": outcome.error}
    return {"configuration": configuration, **coordinates, **outcome.measurements, **status}


def table_of(rows: list[dict[str, Any]], keys: Sequence[str]) -> pd.DataFrame:
    """Put the columns in an order that reads well, and keep whole numbers whole."""
    table = pd.DataFrame(rows, dtype=object)
    first = ["configuration", *(key for key in keys if key != "seed"), "seed", "status"]
    first += headline_metrics(table.columns)
    last = [*COSTS, "error"]
    middle = table.columns.difference(first + last, sort=False)
    table = table.reindex(columns=[*first, *middle, *last])
    whole = [name for name in table if pd.api.types.infer_dtype(table[name]) == "integer"]
    return table.astype(dict.fromkeys(whole, "Int64")).infer_objects()


def _cell(value: Any) -> Any:
    """A list of meta-paths or numbers joined by ``+``, and anything else as it is."""
    if isinstance(value, list | tuple):
        return "+".join("-".join(x) if isinstance(x, list | tuple) else str(x) for x in value)
    return value


def _baseline(study: Study, run: Run, peers: list[Run]) -> Run:
    """The peer that differs from the run only as ``baseline`` says, or else its method's first."""
    changed = study.spec.baseline
    free = {"variant", "seed", *changed, *["method"] * ("variant" in changed)}

    def is_counterpart(peer: Run) -> bool:
        own = {key: value for key, value in changed.items() if key in peer.values}
        others = peer.coordinates.keys() & run.coordinates.keys() - free
        same = all(peer.coordinates[key] == run.coordinates[key] for key in others)
        return bool(own) and peer.matches(own) and same

    counterparts = [peer for peer in peers if is_counterpart(peer)]
    counterparts.sort(
        key=lambda peer: [
            peer.values.get(key) != run.values.get(key) for key in ("variant", "method")
        ]
    )
    return next(iter(counterparts or [peer for peer in peers if peer.method == run.method]))


def _published(study: Study, run: Run) -> dict[str, float]:
    figures: dict[str, float] = {}
    for figure in study.spec.published:
        if run.matches(figure.where):
            figures |= {f"published_{name}": value for name, value in figure.scores.items()}
    return figures
