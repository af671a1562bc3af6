"""An import of a path goes only to a worker that can read it."""

from dataclasses import replace

import pytest

from tests.support.fake_worker import FakeWorker
from towerwatch_server.queue.model import Demand, Machine
from towerwatch_server.queue.placement import place

BARE = Machine("bare", "bare")
LAB = Machine("lab", "lab", data_roots=("/data", "/scratch"))
NAS = Machine("nas", "nas", data_roots=("/nas",))


def importing(path, number=1):
    return Demand(number, "pets", kind="import", preemptible=False, path=path)


@pytest.mark.parametrize(
    ("path", "machines", "reason"),
    [
        ("/scratch/pets", [BARE, NAS, LAB], "about to start on lab"),
        ("/nas", [BARE, LAB, NAS], "about to start on nas"),
        ("pets", [BARE, LAB], "about to start on lab"),
        ("pets", [LAB, NAS], "relative, and the data roots differ"),
        ("pets", [BARE], "`--data-root` that holds pets; no worker has one"),
        ("/database/pets", [BARE, LAB], "holds /database/pets; lab has /data, /scratch"),
        ("/nas/pets", [LAB, replace(NAS, online=False)], "nas can read it, but is offline"),
        (
            "/nas/pets",
            [LAB, replace(NAS, fault="full")],
            "nas can read it, but takes no jobs: full",
        ),
    ],
)
def test_it_starts_where_it_can_or_says_what_it_waits_for(path, machines, reason):
    plan = place(machines, [], [importing(path)], asking="bare")
    assert reason in plan.reasons[1]
    assert bool(plan.starts) == reason.startswith("about to")


def test_an_import_that_nobody_can_serve_holds_up_no_other():
    assert list(place([LAB], [], [importing("/nas/pets"), importing(None, 2)]).starts) == [2]


def test_a_path_reaches_the_worker_that_advertises_its_root(server, api, worker):
    api.write("/datasets", {"name": "pets", "path": "/data/pets"}, 202)
    assert worker.claim() is None
    assert "`--data-root` that holds /data/pets" in api.read("/datasets/pets")["waiting_for"]

    reader = FakeWorker(server.url, "reader")
    reader.info = reader.info.model_copy(update={"data_roots": ["/data"]})
    attempt = reader.claim()
    assert (attempt.job.filename, attempt.job.inputs()) == ("/data/pets", [])
    attempt.import_pictures()
    assert api.read("/datasets/pets")["state"] == "ready"
    assert api.column("/workers", "data_roots") == [["/data"], []]


def test_a_request_has_one_source_and_no_way_up(api):
    assert "'..'" in api.refused("/datasets", {"name": "a", "path": "/data/../b"})["path"]
    for sources in ({}, {"path": "a", "upload": "b"}):
        assert "either upload" in api.refused("/datasets", {"name": "a", **sources})["body"]
