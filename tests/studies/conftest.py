import pytest

from tests.studies.support import DaskCluster


@pytest.fixture(scope="session")
def scheduler(tmp_path_factory):
    """The address of a cluster with one worker, which saves each test from starting its own."""
    with DaskCluster(tmp_path_factory.mktemp("dask")) as cluster:
        cluster.add_worker()
        yield cluster.address
