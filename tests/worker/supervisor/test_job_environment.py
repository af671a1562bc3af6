"""What a job inherits from a worker that `towerwatch up` has started beside the server."""

import pytest

from towerwatch_worker.child.launch import child_environment


@pytest.mark.parametrize("name", ["TOWERWATCH_DATABASE", "PGPASSWORD"])
def test_a_job_is_not_given_the_databases_password(monkeypatch, name):
    monkeypatch.setenv(name, "hunter2")
    monkeypatch.setenv("NCCL_SOCKET_IFNAME", "ib0")
    inherited = child_environment([])
    assert name not in inherited
    assert inherited["NCCL_SOCKET_IFNAME"] == "ib0"
