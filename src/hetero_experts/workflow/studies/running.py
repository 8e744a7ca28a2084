"""Runs a study: a grid, or a search."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from hetero_experts.config import ClusterSettings, unflatten
from hetero_experts.progress import notify, progress
from hetero_experts.storage import fingerprint
from hetero_experts.workflow.studies.cache import Cache
from hetero_experts.workflow.studies.cluster import Cluster
from hetero_experts.workflow.studies.design import GRAPHS, Run, Study, expand
from hetero_experts.workflow.studies.logbook import Logbook, open_logbook
from hetero_experts.workflow.studies.metrics import TITLES, is_test_score
from hetero_experts.workflow.studies.outcomes import Outcome, Runner
from hetero_experts.workflow.studies.results import Naming, Results, row_of, table_of, tabulate
from hetero_experts.workflow.studies.spec import Search
from hetero_experts.workflow.studies.steps import Recipes
from hetero_experts.workflow.tracking import Tracker


def run_study(
    study: Study,
    recipes: Recipes,
    cache: Cache,
    tracker: Tracker,
    cluster_settings: ClusterSettings,
) -> Results:
    """Compute the runs that the cache lacks. One that fails does not stop the others."""
    runs, search = expand(study, recipes), study.spec.search
    at_once = len(runs) * (search.parallel if search else 1)
    total = len(runs) * (search.trials if search else 1)
    with Cluster(cache, cluster_settings, at_once) as cluster:
        runner = Runner(recipes, cache, cluster)
        keys = [[run.coordinates, runner.key_of(run)] for run in runs]
        identity = fingerprint([study.name, keys, search and search.model_dump()])
        with (
            open_logbook(tracker, study.name, identity) as logbook,
            progress(f"Study {study.name}", total) as advance,
        ):
            invocation = _Invocation(study, recipes, runner, logbook, advance)
            results = invocation.search(search, runs) if search else invocation.grid(runs)
            logbook.parent.note_metrics({"runs": len(results.table), "failed": len(results.failed)})
            logbook.parent.note_tags({"mlflow.note.content": study.spec.description})
            logbook.parent.failed = not results.failed.empty
    return results


class _Invocation:
    """Evaluates, logs and reports runs, for as long as one command lasts."""

    def __init__(
        self,
        study: Study,
        recipes: Recipes,
        runner: Runner,
        logbook: Logbook,
        advance: Callable[[str], None],
    ) -> None:
        self._study, self._recipes, self._runner = study, recipes, runner
        self._logbook, self._advance = logbook, advance
        self._notes: dict[str, None] = {}
        self._errors: set[str] = set()

    def grid(self, runs: list[Run]) -> Results:
        naming = Naming(runs)
        outcomes = self._evaluate({run: naming.configuration(run) for run in runs}, naming.keys)
        return Results(tabulate(self._study, outcomes), tuple(self._notes), self._logbook.parent.id)

    def search(self, options: Search, unchanged: list[Run]) -> Results:
        from hetero_experts.workflow.studies.search import search  # only a search needs Optuna

        keys = ["trial", *Naming(unchanged).keys, *options.ranges]
        seen: list[Outcome] = []

        def evaluate(batch: Sequence[tuple[int, Run]]) -> list[Outcome]:
            numbered = [
                replace(run, coordinates={"trial": n} | run.coordinates) for n, run in batch
            ]
            names = {run: f"trial {run.coordinates['trial']}" for run in numbered}
            outcomes = self._evaluate(names, keys, _blind)
            seen.extend(outcomes)
            return outcomes

        trials = search(self._study, options, self._recipes, evaluate)
        scores = trials.query("state == 'complete'").set_index("trial")[trials.columns[2]]
        best = int(scores.idxmax()) if len(scores) else None
        table = table_of([_trial_row(outcome, best) for outcome in seen], keys)
        winners = [outcome.run for outcome in seen if outcome.run.coordinates["trial"] == best]
        command = self._command(winners) if winners else None
        return Results(table, tuple(self._notes), self._logbook.parent.id, trials, command)

    def _evaluate(
        self,
        names: dict[Run, str],
        keys: Sequence[str],
        shown: Callable[[dict[str, float]], dict[str, float]] = dict,
    ) -> list[Outcome]:
        """Bring runs, given with their configurations' names, to their outcomes in that order."""
        outcomes = {}
        for outcome in self._runner.outcomes(list(names)):
            run, outcomes[outcome.run] = outcome.run, outcome
            self._logbook.log(outcome, names[run], keys, shown(outcome.measurements))
            dataset = run.coordinates["dataset"]
            if outcome.receipt:
                self._notes |= dict.fromkeys(outcome.receipt.notes)
            if outcome.error and outcome.error not in self._errors:
                self._errors.add(outcome.error)
                notify(f"Failed: {names[run]} on {dataset}. {outcome.error}")
            self._advance(f"{names[run]} on {dataset}")
        return [outcomes[run] for run in names]

    def _command(self, runs: list[Run]) -> dict[str, Any]:
        """What ``kedro run --config`` needs to repeat the first of these runs."""
        run = runs[0]
        graphs = {key: run.graphs[name] for key, name in GRAPHS.items() if name in run.graphs}
        params = {key: value for key, value in run.values.items() if key != "method"} | graphs
        return {"pipelines": run.method, "params": unflatten(params)}


def _blind(measurements: dict[str, Any]) -> dict[str, Any]:
    """Without test scores, so that nobody chooses by them."""
    return {name: value for name, value in measurements.items() if not is_test_score(name)}


def _trial_row(outcome: Outcome, best: int | None) -> dict[str, Any]:
    """Only the first trial and the best show test scores, on nodes that did not validate."""
    trial = outcome.run.coordinates["trial"]
    row = row_of(outcome, f"trial {trial}" + " (best)" * (trial == best))
    if trial not in (1, best) or outcome.error:
        return _blind(row)
    test = {name: row.get(f"rest_{name}", row[name]) for name in TITLES if name in row}
    return _blind(row) | test | {"baseline": "trial 1" + " (best)" * (best == 1)}
