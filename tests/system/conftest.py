"""Real processes training real models, and the unbroken run that broken ones are compared with."""

import pytest

from tests.support.cluster import Cluster
from tests.support.records import RESUMABLE, patterns_archive, record_of


@pytest.fixture(scope="session")
def unbroken(tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("unbroken")) as cluster:
        cluster.start_worker()
        cluster.add_dataset("patterns", patterns_archive())
        run = cluster.submit(RESUMABLE)
        found = cluster.reaches(run, "succeeded")
        record = record_of(cluster.api, run)
    assert len(found["attempts"]) == 1
    assert record["steps of train/loss"] == list(range(1, found["total_steps"] + 1))
    return record


@pytest.fixture(params=["sqlite", pytest.param("postgres", marks=pytest.mark.slow)])
def cluster(request, tmp_path):
    """A server with a short lease, and no worker yet."""
    database = None
    if request.param == "postgres":
        database = request.getfixturevalue("postgres").create_database()
    with Cluster(tmp_path, "--lease-seconds", 6, database=database) as started:
        yield started
