"""The record of examples through resumes, forks and deletions."""

import pytest

from tests.server.examples.conftest import Recorder, close_to
from tests.support.fake_examples import FakeLedger
from towerwatch_server.blobs.service import find_by_content

ROUTES = ("examples", "examples/3", "examples.csv", "examples.h5", "class-losses")


def fork_of(api, run, **spec):
    return "/runs/" + api.write(f"{run}/fork", {"checkpoint": "latest", "spec": spec})["id"]


@pytest.mark.heavy
def test_a_resume_replaces_the_epoch_that_had_no_checkpoint(server, api, run, recorder, hire):
    recorder.epoch().epoch(scored=False)
    lost = api.get(f"{run}/examples.csv")
    server.let_pass(120)
    again = Recorder(FakeLedger(hire("other").claim().start()), seed=1)
    assert api.read(f"{run}/examples")["epoch"] == 1

    again.epoch()
    losses = [item["loss"] for item in again.items("validation", 2)]
    assert api.column(f"{run}/examples", "loss") == pytest.approx(losses)
    assert [one["epoch"] for one in api.read(f"{run}/examples/3")["epochs"]] == [1, 2]
    assert api.get(f"{run}/examples.csv").headers["ETag"] != lost.headers["ETag"]


@pytest.mark.heavy
def test_a_fork_keeps_its_epochs_when_parent_and_data_set_go(server, api, run, recorder, worker):
    recorder.epoch().epoch(scored=False)
    fork = fork_of(api, run)
    recorder.ledger.attempt.end("failed", "It was told to.")
    assert api.read(f"{fork}/class-losses")["epochs"] == [1]
    own = Recorder(FakeLedger(worker.claim().start()), seed=1).epoch()
    own.ledger.attempt.finish()

    api.write(f"{run}?purge=true", method="DELETE")
    api.write("/datasets/shapes?force=true", method="DELETE")
    server.clean()
    inherited = list(api.items(f"{fork}/examples", split="train", epoch=1))
    assert inherited == close_to(recorder.items("train", 1))
    losses = [recorder.item(3, 1)["loss"], own.item(3, 2)["loss"]]
    assert [one["loss"] for one in api.read(f"{fork}/examples/3")["epochs"]] == pytest.approx(
        losses
    )
    assert "has been deleted" in api.read(f"{fork}/examples/3/image", 409)["detail"]


def test_a_run_that_records_no_examples_says_so(api, submit, worker):
    run = submit(spec={"watch": {"examples": False}})
    worker.claim().start().finish()
    for route in ROUTES:
        assert "`watch.examples: false`" in api.read(f"{run}/{route}", 404)["detail"]


def test_so_does_a_fork_that_stops_recording(api, run, recorder):
    recorder.epoch()
    path = fork_of(api, run, watch={"examples": False}) + "/examples"
    assert api.read(path)["epoch"] == 1
    assert "`watch.examples: false`" in api.read(path, 404, epoch=2)["detail"]


def test_a_lost_index_is_named(server, api, run, recorder):
    recorder.epoch()
    digest = recorder.ledger.attempt.job.dataset.index.sha256
    with server.backend.db.read() as tx:
        key = find_by_content(tx, digest).key
    server.backend.store.delete(key)
    assert f"{key} is missing" in api.read(f"{run}/examples", 500)["detail"]
