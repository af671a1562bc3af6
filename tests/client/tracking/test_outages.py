"""A script goes on, and loses nothing, when the server or the disk fails it."""

import itertools
import re
import socket
import subprocess
import sys
import time
import tracemalloc

import pytest
from typer.testing import CliRunner

import towerwatch
from tests.support.cluster import Cluster
from tests.support.relay import Relay
from tests.support.server import running_server
from tests.support.waiting import wait_for
from towerwatch.api import Api
from towerwatch.connection import RefusedError, UnreachableError
from towerwatch.tracking import delivery, journal, sender
from towerwatch.tracking.reading import Reader
from towerwatch.tracking.spool import Spool
from towerwatch.wire.base import Problem
from towerwatch_cli.main import app


@pytest.fixture(autouse=True)
def hurry(monkeypatch):
    monkeypatch.setattr(sender, "BATCH_SECONDS", 0.01)
    monkeypatch.setattr(sender, "_LAST_TRY_SECONDS", 0.1)


@pytest.fixture
def away():
    """The address of a port that is ours, and on which nothing listens."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held, f"http://127.0.0.1:{held.getsockname()[1]}"


def values(api, run, name="loss"):
    return api.read(f"/runs/{run.id}/series", name=name)["values"]


@pytest.mark.heavy
def test_a_run_begun_without_a_server_is_spooled_and_then_sent(tmp_path, away, caplog, monkeypatch):
    monkeypatch.setattr(journal, "SEGMENT_BYTES", 50_000)
    held, url = away
    run = towerwatch.track(name="early", server=url)
    wait_for(lambda: "Cannot reach the server" in caplog.text, "the warning")
    tracemalloc.start()
    for step in range(10_000):
        run.log({"loss": step})
    kept, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert kept < 300_000  # The points' text alone is 450,000 bytes.
    port = held.getsockname()[1]
    held.close()
    with running_server(tmp_path / "late", port=port) as late:
        assert run.finish()
        assert values(late.api, run) == list(range(10_000))
        assert late.api.read(f"/runs/{run.id}")["name"] == "early"
    assert caplog.text.count("Cannot reach") == 1


@pytest.mark.parametrize("request_line", [b"POST /api/v1/runs ", b"/metrics ", b"/finish "])
def test_a_lost_reply_repeats_nothing(server, api, request_line):
    with Relay(server.url) as relay:
        relay.cut_reply(request_line)
        run = towerwatch.track(request_line.hex(), server=relay.url)
        run.log({"loss": 1})
        wait_for(lambda: relay.cuts or request_line == b"/finish ", "the cut", interval=0.001)
        run.log({"loss": 2})
        assert run.finish()
    assert relay.cuts == 1
    assert values(api, run) == [1, 2]
    assert api.column("/runs", "state", project=request_line.hex()) == ["succeeded"]


def test_calls_return_while_a_request_hangs(server, api, tmp_path):
    (tmp_path / "big").write_bytes(bytes(1 << 20))
    with Relay(server.url) as relay, towerwatch.track(server=relay.url) as run:
        relay.stall(b"PUT /api/v1/")
        run.log_file(tmp_path / "big")
        assert relay.stalled.wait(60)
        run.log({"loss": 1})
        relay.release(drop=True)
    assert values(api, run) == [1]
    assert api.column(f"/runs/{run.id}/files", "size") == [1 << 20]


def test_a_refused_item_is_reported_and_the_rest_arrives(api, caplog):
    run = towerwatch.track()
    run.log_file(__file__, "plots")
    run.log_file(__file__, "plots/loss.png")
    run.log({"loss": 1})
    assert run.finish() is False
    assert "refused the file 'plots/loss.png': The run has a file 'plots'" in caplog.text
    assert values(api, run) == [1]
    assert api.read(f"/runs/{run.id}")["state"] == "succeeded"


def test_what_is_logged_to_a_run_in_the_trash_waits_for_its_return(api, caplog):
    with towerwatch.track() as run:
        wait_for(lambda: api.delete(f"/runs/{run.id}").is_success, "the run")
        run.log({"loss": 1})
        wait_for(lambda: "trash" in caplog.text, "the warning")
        api.write(f"/runs/{run.id}/restore")
        wait_for(lambda: "caught up" in caplog.text, "the delivery")
    assert values(api, run) == [1]


@pytest.mark.heavy
def test_a_run_restored_just_after_a_refusal_loses_nothing(api, monkeypatch):
    send = Api.send

    def send_while_in_the_trash(self, method, path, **options):
        if not path.endswith("/metrics"):
            return send(self, method, path, **options)
        monkeypatch.setattr(Api, "send", send)
        api.write(f"/runs/{run.id}", method="DELETE")
        try:
            return send(self, method, path, **options)
        finally:
            api.write(f"/runs/{run.id}/restore")

    monkeypatch.setattr(Api, "send", send_while_in_the_trash)
    run = towerwatch.track()
    run.log({"loss": 1})
    assert run.finish()
    assert Api.send is send
    assert values(api, run) == [1]


def test_an_outage_that_turns_into_a_refusal_says_so(caplog, monkeypatch):
    refusal = RefusedError(Problem(title="Unauthorized", status=401, detail="It was revoked."))
    send, failures = Api.send, [refusal, refusal, UnreachableError("It is away.")]

    def failing(self, *request, **options):
        if failures:
            raise failures.pop()
        return send(self, *request, **options)

    monkeypatch.setattr(Api, "send", failing)
    with towerwatch.track():
        wait_for(lambda: "caught up" in caplog.text, "the delivery")
    assert [caplog.text.count(words) for words in ("is away", "was revoked")] == [1, 1]


def test_a_run_cancelled_meanwhile_stays_so_and_has_everything(api, caplog):
    run = towerwatch.track()
    wait_for(lambda: api.post(f"/runs/{run.id}/cancel").is_success, "the run")
    run.log({"loss": 1})
    assert run.finish()
    assert "state is cancelled, so it cannot become succeeded" in caplog.text
    assert (api.read(f"/runs/{run.id}")["state"], values(api, run)) == ("cancelled", [1])


@pytest.mark.heavy
def test_resuming_waits_for_an_end_that_is_still_on_its_way(server, api, monkeypatch):
    take_over, tries = Spool.take_over, itertools.count()

    def release_at_the_second_try(folder):
        if next(tries):
            relay.release()
        return take_over(folder)

    monkeypatch.setattr(Spool, "take_over", release_at_the_second_try)
    with Relay(server.url) as relay:
        first = towerwatch.track(server=relay.url, outage_seconds=0)
        relay.stall(b"PUT /api/v1/")
        first.log_file(__file__)
        first.log({"loss": 1}, step=7)
        assert relay.stalled.wait(60)
        assert not first.finish()
        second = towerwatch.track(resume=first.id)
        second.log({"loss": 2})
        assert second.finish("failed")
    assert api.read(f"/runs/{first.id}/series", name="loss")["steps"] == [7, 8]
    assert api.read(f"/runs/{first.id}")["state"] == "failed"


@pytest.mark.slow
def test_a_backlog_goes_in_requests_that_a_proxy_lets_through(server, api):
    with Relay(server.url) as relay, towerwatch.track(server=relay.url) as run:
        relay.stall(b"PUT /api/v1/")
        run.log_file(__file__)
        assert relay.stalled.wait(60)
        for step in range(4000):
            run.log({f"m{n}": 0.5 for n in range(30)}, 1_000_000 + step)
        relay.release()
    sizes = re.findall(rb"Content-Length: (\d+)", b"".join(relay.requests))
    assert 100_000 < max(map(int, sizes)) < 1 << 20  # nginx's default limit
    assert len(values(api, run, "m29")) == 4000


def test_heartbeats_keep_a_quiet_run_alive(server, api, monkeypatch):
    monkeypatch.setattr(delivery, "HEARTBEAT_SECONDS", 3600)
    with towerwatch.track() as run:
        run.log({"loss": 1})
        wait_for(lambda: api.get(f"/runs/{run.id}").json().get("summary"), "the point")
        server.let_pass(50)
        assert api.read(f"/runs/{run.id}")["state"] == "lost"
        monkeypatch.setattr(delivery, "HEARTBEAT_SECONDS", 0)
        wait_for(lambda: api.read(f"/runs/{run.id}")["state"] == "running", "a heartbeat")


@pytest.mark.heavy
def test_what_is_left_at_exit_is_sent_later(server, api, away, start_script, spool):
    process, run = start_script(
        """
        with towerwatch.track(name="offline", outage_seconds=0) as run:
            print(run.id)
            run.log({"loss": 1})
            run.log_file(__file__)
        """,
        TOWERWATCH_SERVER=away[1],
    )
    assert process.wait() == 0
    (folder,) = spool.iterdir()
    assert f"-m towerwatch sync {folder}" in process.stderr.read()
    command = [sys.executable, "-m", "towerwatch", "sync", folder, "--to", server.url]
    assert subprocess.check_output(command, text=True).startswith("Sent run")
    found = api.read(run)
    assert (found["name"], found["state"], found["step"]) == ("offline", "succeeded", 1)
    assert api.column(f"{run}/files", "name") == ["script0.py"]
    assert not folder.exists()


@pytest.mark.slow
def test_resuming_first_sends_what_a_killed_script_left(api, away, start_script, spool):
    source = "run = towerwatch.track(); run.log({'loss': 1}, 5); print(run.id); input()"
    process, path = start_script(source, TOWERWATCH_SERVER=away[1])
    assert "by another process" in CliRunner().invoke(app, ["sync"], catch_exceptions=False).output
    process.kill()
    process.wait()
    with next(spool.glob("*/*.jsonl")).open("ab") as segment:
        segment.write(b'["points",6,')
    with towerwatch.track(resume=path.removeprefix("/runs/")) as run:
        run.log({"loss": 2})
    assert api.read(f"{path}/series", name="loss")["steps"] == [5, 6]
    assert not list(spool.iterdir())


@pytest.mark.slow
def test_a_disk_that_is_full_for_a_while_costs_nothing(api, start_script):
    process, run = start_script("""
        import resource
        with towerwatch.track() as run:
            print(run.id)
            usual = resource.getrlimit(resource.RLIMIT_FSIZE)
            for step in range(300):
                limit = (10, usual[1]) if 100 <= step < 200 else usual
                resource.setrlimit(resource.RLIMIT_FSIZE, limit)
                run.log({"loss": step})
    """)
    assert process.wait() == 0
    assert process.stderr.read().count("Holding what is logged in memory") == 1
    assert api.read(f"{run}/series", name="loss")["values"] == list(range(300))


@pytest.mark.slow
def test_a_30_second_outage_loses_no_point_and_a_kill_shows_within_a_minute(tmp_path, start_script):
    source = """
        import select
        run, step = towerwatch.track(), 0
        print(run.id)
        while not select.select([sys.stdin], [], [], 0.005)[0]:
            run.log({"loss": (step := step + 1)})
        print(step)
    """
    with Cluster(tmp_path / "cluster") as cluster:
        api = cluster.api
        (script, run), (victim, doomed) = (
            start_script(source, TOWERWATCH_SERVER=cluster.url) for _ in range(2)
        )
        _, quiet = start_script(
            "print(towerwatch.track().id); input()", TOWERWATCH_SERVER=cluster.url
        )
        wait_for(lambda: api.get(run).json().get("step"), "the first points")
        cluster.server.kill()
        time.sleep(30)
        cluster.restart_server()
        before = api.read(doomed)["step"]
        wait_for(lambda: api.read(doomed)["step"] > before + 100, "points after the outage")
        victim.kill()
        wait_for(lambda: api.read(doomed)["state"] == "lost", "the state lost", timeout=60)
        count = int(script.communicate("\n")[0])
        series = api.read(f"{run}/series", name="loss")
        assert series["steps"] == series["values"] == list(range(1, count + 1))
        assert series["times"][-1] - series["times"][0] > 30
        assert [api.read(one)["state"] for one in (run, quiet)] == ["succeeded", "running"]


def test_a_damaged_line_costs_only_itself(tmp_path, caplog):
    writer = journal.Journal(tmp_path)
    for step in range(3):
        writer.append_points(step, {"a\n": 0.5})
    writer.append("file", "name", "copy")
    writer.close()
    (segment,) = tmp_path.glob("*.jsonl")
    segment.write_bytes(segment.read_bytes().replace(b'"points",1,', b'"points",\0') + b'["poi')
    batches = [[entry[:2] for entry in batch.entries] for batch in Reader(tmp_path).batches()]
    assert batches == [[["points", 0], ["points", 2]], [["file", "name"]]]
    assert caplog.text.count("is damaged") == 1
