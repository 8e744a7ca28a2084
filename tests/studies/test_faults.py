"""Studies whose client or workers are killed."""

import os
import signal

import dask
import pandas as pd
import psutil

from hetero_experts.config import ClusterSettings, Settings
from hetero_experts.storage import load
from hetero_experts.workflow.studies.cache import Cache
from hetero_experts.workflow.studies.cluster import Cluster
from hetero_experts.workflow.studies.steps import Output, Step, plan_jobs
from tests.processes import finish, start, wait_for
from tests.project import Project
from tests.studies.support import (
    DaskCluster,
    family,
    finished_jobs,
    parent_id,
    results,
    write_study,
)

STUDY = {"axes": {"method": ["hope", "choe"], "hope.head": ["mlp", "hope"]}, "seeds": [1, 2, 3, 4]}
SCORES = ["configuration", "seed", "macro_f1", "micro_f1", "epochs"]


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_a_killed_study_and_one_that_loses_a_worker_end_as_an_undisturbed_one(
    project, scheduler, tmp_path
):
    undisturbed = Project(tmp_path / "undisturbed")
    undisturbed.run(
        *write_study(undisturbed, **STUDY), "--params", f"cluster.scheduler={scheduler}"
    )
    expected = results(undisturbed)[SCORES]

    # On this machine, with no setting: SIGKILL, then the same command.
    command = write_study(project, **STUDY)
    with project.start(*command) as process:
        wait_for(lambda: len(finished_jobs(project, "keep_result")) >= 2)
        workers = psutil.Process(process.pid).children(recursive=True)
        process.kill()
        wait_for(lambda: all(map(is_gone, workers)))
    before = finished_jobs(project)
    assert len(finished_jobs(project, "keep_result")) < len(expected)
    with project.start(*command) as process:
        assert finish(process) == 0, project.log.read_text()
    output = project.log.read_text()
    assert len(output.splitlines()) < 25, output
    assert before.items() < finished_jobs(project).items()
    pd.testing.assert_frame_equal(results(project)[SCORES], expected)
    parent, children = family(project.mlflow, parent_id(output))
    assert [run.info.status for run in (parent, *children)] == ["FINISHED"] * (1 + len(expected))
    used = {cost.worker for path in before for cost in load(path).costs.values()}
    assert len(used) <= os.cpu_count()

    # On a scheduler with two workers, of which one is killed while it is at a job.
    remote = Project(tmp_path / "remote")
    with DaskCluster(tmp_path) as cluster:
        doomed, survivor = cluster.add_worker(), cluster.add_worker()
        where = "--params", f"cluster.scheduler={cluster.address}"
        with remote.start(*write_study(remote, **STUDY), *where) as process:
            markers = "data/09_study_cache/attempts/*/*"
            wait_for(
                lambda: (
                    finished_jobs(remote, "keep_result") and len([*remote.path.glob(markers)]) == 2
                )
            )
            doomed.kill()
            assert process.is_alive()
            assert finish(process) == 0, remote.log.read_text()
    pd.testing.assert_frame_equal(results(remote)[SCORES], expected)
    used = {cost.worker for path in finished_jobs(remote) for cost in load(path).costs.values()}
    assert {int(name.rpartition(":")[2]) for name in used} <= {doomed.pid, survivor.pid}


def die_unless_odd(seed):
    with open(os.environ["ATTEMPTS_LOG"], "a") as log:  # noqa: PTH123
        log.write(str(seed))
    if seed % 2 == 0:
        os.kill(os.getpid(), signal.SIGKILL)
    return seed


def test_jobs_that_kill_two_workers_fail_and_those_waiting_behind_them_go_on(tmp_path):
    assert finish(start(os.getpid)) == 0  # the workers are forked from the same process
    forked = {
        "distributed.worker.multiprocessing-method": "forkserver",
        "distributed.nanny.environ.ATTEMPTS_LOG": str(tmp_path / "log"),
    }
    step, cache = Step(die_unless_odd, ("params:seed",), ("seed",), "training"), Cache(tmp_path)
    seeds = 2, 4, 1, 3
    jobs = {job.key: job for seed in seeds for job in plan_jobs([step], {}, Settings(seed=seed))}
    with (
        dask.config.set(forked),
        Cluster(cache, ClusterSettings(workers=1), most_at_once=4) as cluster,
    ):
        errors = dict(cluster.complete(jobs, list(jobs)))
    assert all("died twice" in str(errors[key]) for key in list(jobs)[:2])
    assert [cache.load(Output(key, 0)) for key in list(jobs)[2:]] == [1, 3]
    assert "".join(sorted((tmp_path / "log").read_text())) == "122344"
