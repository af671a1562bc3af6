"""Reports, files and the log reach the server once and in order, whatever the network does."""

import pytest

from tests.support.relay import Relay
from tests.support.waiting import wait_for
from towerwatch.formats.shards import SHARD_HEADER
from towerwatch.wire.limits import Limits
from towerwatch_worker.outbox import Outbox

pytestmark = pytest.mark.heavy


def outbox_of(worker):
    (folder,) = (worker.home / "attempts").iterdir()
    return Outbox(folder / "outbox")


@pytest.mark.parametrize("request_line", [b"/reports HTTP", b"PUT /api/worker", b"/heartbeat HTTP"])
def test_a_lost_reply_doubles_nothing(rig, request_line):
    with Relay(rig.url) as relay:
        rig.start_worker(server=relay.url)
        run = rig.queue(steps=100)
        rig.trains(run)
        relay.cut_reply(request_line)
        rig.reaches(run, "succeeded")
        assert relay.cuts == 1
    assert rig.steps(run) == list(range(1, 101))
    assert rig.outcomes(run) == ["succeeded"]


def test_a_job_whose_assignment_was_lost_is_claimed_again_at_no_cost(rig):
    run = rig.queue(steps=5)
    with Relay(rig.url) as relay:
        relay.cut_reply(b"/claim HTTP")
        rig.start_worker(server=relay.url)
        rig.reaches(run, "succeeded")
    assert rig.outcomes(run) == ["interrupted", "succeeded"]


def test_shards_are_fetched_once_and_no_other_file_is_kept(rig):
    with Relay(rig.url) as relay:
        worker = rig.start_worker(server=relay.url)
        run = rig.queue()
        rig.trains(run)
        rig.api.write(f"{run}/pause")
        rig.reaches(run, "paused")
        rig.api.write(f"{run}/resume")
        rig.trains(run, attempt=2)
        rig.api.write(f"{run}/cancel")
        rig.reaches(run, "cancelled")
    kept = list((worker.home / "cache").iterdir())
    assert [file.read_bytes().startswith(SHARD_HEADER) for file in kept] == [True, True]
    assert [relay.downloads().count(file.name) for file in kept] == [1, 1]
    wait_for(lambda: not any((worker.home / "attempts").iterdir()), "the attempts to be removed")


def test_a_cache_too_small_for_a_data_set_still_trains_and_is_emptied(rig):
    worker = rig.start_worker("--cache-gib", 0)
    run = rig.queue()
    rig.trains(run)
    assert any((worker.home / "cache").iterdir())
    rig.api.write(f"{run}/cancel")
    rig.reaches(run, "cancelled")
    assert not any((worker.home / "cache").iterdir())


def test_the_log_arrives_whole_whatever_bytes_it_holds(rig):
    rig.start_worker()
    run = rig.queue("babble", steps=1)
    rig.reaches(run, "succeeded")
    assert "损\\x00\ufffd" + "é" * 200_000 + "end\ufffd" in rig.api.get(f"{run}/log").text


@pytest.mark.slow
def test_a_full_outbox_sheds_old_checkpoints_and_no_point(rig):
    worker = rig.start_worker("--outbox-gib", 450_000 / 2**30)
    run = rig.queue(steps=120)
    rig.trains(run)
    rig.stop_server()
    wait_for(lambda: not worker.children(), "the child to finish")
    outbox = outbox_of(worker)
    assert outbox.size() < 600_000 < 120 // 10 * 100_000

    rig.restart_server()
    rig.reaches(run, "succeeded")
    assert rig.steps(run) == list(range(1, 121))
    assert rig.api.column(f"{run}/checkpoints", "step") == [120]


def test_a_restarted_worker_delivers_what_its_child_had_finished(rig):
    worker = rig.start_worker()
    run = rig.queue(steps=60)
    rig.trains(run)
    rig.stop_server()
    wait_for(lambda: not worker.children(), "the child to finish")
    worker.process.terminate()
    assert worker.process.wait() == 0
    assert "stay in" in worker.output

    rig.restart_server()
    worker.start()
    rig.reaches(run, "succeeded")
    assert rig.outcomes(run) == ["succeeded"]
    assert rig.steps(run) == list(range(1, 61))


@pytest.mark.parametrize("server_settings", [{"max_attempts": 1}])
@pytest.mark.parametrize(
    ("spoil", "reason"),
    [(lambda data: data[:-1], "wrong size"), (lambda data: data[::-1], "damaged")],
)
def test_a_file_spoilt_on_the_server_fails_the_run_with_that_reason(rig, spoil, reason):
    for file in (rig.folder / "server/blobs").glob("*/*"):
        file.write_bytes(spoil(file.read_bytes()))
    rig.start_worker()
    assert reason in rig.reaches(rig.queue(), "failed")["state_reason"]


@pytest.mark.parametrize("server_settings", [{"max_attempts": 1}])
def test_a_shard_that_arrives_damaged_after_the_start_fails_the_run_and_is_not_kept(rig):
    files = (rig.folder / "server/blobs").glob("*/*")
    for shard in [file for file in files if file.read_bytes().startswith(SHARD_HEADER)]:
        shard.write_bytes(shard.read_bytes()[::-1])
    worker = rig.start_worker()
    assert "damaged" in rig.reaches(rig.queue(), "failed")["state_reason"]
    assert not worker.children()
    assert not any((worker.home / "cache").iterdir())


@pytest.mark.slow
@pytest.mark.parametrize(
    "server_settings", [{"limits": Limits(upload_bytes=99_000, json_fields=10_000)}]
)
def test_a_large_delivery_goes_in_parts_and_a_large_file_fails_its_job_once(rig):
    with Relay(rig.url) as relay:
        relay.stall(b'"name":"s0"')
        worker = rig.start_worker(server=relay.url)
        run = rig.queue("wide")
        wait_for(relay.stalled.is_set, "the first large report")
        wait_for(lambda: len(outbox_of(worker).sequences()) > 9, "the others to pile up")
        relay.release()
        failed = rig.reaches(run, "failed")
    assert "--limit upload_bytes=" in failed["state_reason"]
    uploads = [request for request in relay.requests if request.startswith(b"PUT")]
    assert {b"Content-Length" in request for request in uploads} == {True}
    assert (rig.outcomes(run), failed["summary"]["s0"]["count"]) == (["failed"], 8)
    assert rig.steps(run) == list(range(1, 11))
