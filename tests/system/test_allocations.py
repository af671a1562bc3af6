"""A real run through the workers that a scheduler starts and stops."""

import pytest

from tests.support.cluster import Cluster
from tests.support.records import RESUMABLE, patterns_archive, record_of

pytestmark = [pytest.mark.heavy, pytest.mark.slow]


def test_a_run_stopped_with_each_allocation_ends_as_an_unbroken_one(tmp_path, unbroken):
    with Cluster(tmp_path, "--max-attempts", 1) as cluster:
        importer = cluster.start_worker("--once")
        cluster.add_dataset("patterns", patterns_archive())
        run = cluster.submit(RESUMABLE)
        assert importer.process.wait() == 0
        for attempt, whole_job in enumerate([False, True], 1):
            worker = cluster.start_worker("--once", name=f"node{attempt}")
            cluster.trains(run, attempt=attempt)
            for process in [*worker.children() * whole_job, worker.process]:
                process.terminate()
            assert worker.process.wait() == 0
        assert cluster.start_worker("--once", name="node3").process.wait() == 0

        outcomes = [attempt["outcome"] for attempt in cluster.api.read(run)["attempts"]]
        assert outcomes == ["interrupted", "interrupted", "succeeded"]
        assert record_of(cluster.api, run) == unbroken
        assert cluster.api.column("/workers", "name") == []
