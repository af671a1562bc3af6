"""A worker on a server that requires tokens."""

import pytest

from tests.support.waiting import wait_for
from tests.worker.supervisor.conftest import Rig

pytestmark = pytest.mark.heavy


def test_a_revoked_worker_stops_and_loses_nothing_once_it_has_a_new_token(tmp_path):
    with Rig(tmp_path, auth=True, lease_seconds=600) as rig:

        def start(role):
            token = rig.api.write("/tokens", {"name": role, "role": role})["token"]
            return rig.start_worker(TOWERWATCH_TOKEN=token, MLFLOW_TRACKING_TOKEN=token)

        mistaken = start("member")
        assert "needs the role worker" in mistaken.says("The server refuses this worker")
        assert mistaken.process.wait() == 1

        worker, run = start("worker"), rig.queue()
        rig.trains(run)
        assert not {"TOWERWATCH_TOKEN", "MLFLOW_TRACKING_TOKEN"} & set(worker.child().environ())
        rig.api.delete("/tokens/worker")
        assert "revoked" in worker.says("The server refuses this worker")
        assert worker.process.wait() == 1
        heard = rig.api.read(run)["step"]

        start("worker")
        assert wait_for(lambda: rig.outcomes(run)[0], "the outcome") == "interrupted"
        assert rig.trains(run, attempt=2)["attempts"][1]["start_step"] > heard
