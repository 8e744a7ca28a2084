"""Keeps a study in MLflow, as one parent run with a child for each run."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from hetero_experts.workflow import tracking
from hetero_experts.workflow.studies.outcomes import Outcome

_IDENTITY = "study.run"
_NOT_APPLICABLE = "n/a"


class Logbook:
    """Logs each run once, however often the study is resumed."""

    def __init__(self, tracker: tracking.Tracker, parent: tracking.Run, name: str) -> None:
        self.parent = parent
        self._tracker, self._name = tracker, name
        self._logged = set()
        for child in tracker.children(parent):
            if child.status == "FINISHED":
                self._logged.add(child.tags.get(_IDENTITY))
            else:  # failed or half logged, and about to be logged again
                tracker.delete(child.id)

    def log(
        self,
        outcome: Outcome,
        configuration: str,
        keys: Sequence[str],
        metrics: Mapping[str, float],
    ) -> None:
        """Add a child run.

        Args:
            outcome: The run's outcome.
            configuration: Its configuration's name.
            keys: All that varies in the study. Each is a parameter of every child, because
                MLflow's parallel-coordinates plot drops runs that lack one.
            metrics: What to log of its measurements.
        """
        if outcome.identity in self._logged:
            return
        self._logged.add(outcome.identity)
        run = outcome.run
        where: dict[str, Any] = {key: run.coordinates[key] for key in ("method", "dataset", "seed")}
        tags = {"study": self._name, "configuration": configuration, _IDENTITY: outcome.identity}
        name = f"{configuration} on {where['dataset']}, seed {where['seed']}"
        child = self._tracker.start(name, tags | where, parent=self.parent)
        child.note_params(dict.fromkeys(keys, _NOT_APPLICABLE) | run.values | run.coordinates)
        child.note_metrics(metrics)
        if outcome.result is None:
            child.note_tags({"error": outcome.error})
        else:
            child.note_curves(outcome.result.history, prefix="curve.")
        child.end("FAILED" if outcome.error else "FINISHED")


@contextmanager
def open_logbook(tracker: tracking.Tracker, name: str, identity: str) -> Iterator[Logbook]:
    """Continue the parent run of the study with this identity, or start one."""
    tags = {"study": name, "study.fingerprint": identity}
    with tracker.track(f"study {name}", tags, resume_by="study.fingerprint") as parent:
        yield Logbook(tracker, parent, name)
