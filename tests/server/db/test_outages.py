"""PostgreSQL restarts, crashes, hangs or becomes a standby, and no run pays for it."""

import itertools
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from tests.support.fake_worker import FakeWorker
from tests.support.next_release import NEWEST, NEXT
from tests.support.postgres import holding, name_in, running_postgres
from tests.support.relay import Relay
from tests.support.server import Api, running_server
from tests.support.streams import replay, stream
from tests.support.waiting import wait_for
from towerwatch_server.backend import open_backend
from towerwatch_server.db import migrate
from towerwatch_server.db import postgres as connections
from towerwatch_server.errors import StartupError
from towerwatch_server.queue.tables import rescue_passes

pytestmark = [pytest.mark.heavy, pytest.mark.xdist_group(__name__)]


@pytest.fixture(scope="module")
def postgres():
    """Not the one that other tests' servers are connected to."""
    with running_postgres() as started:
        yield started


@pytest.fixture
def url(postgres):
    return postgres.create_database()


def post_point(api, run, step):
    batch = {"batch_id": str(step), "series": [{"name": "x", "steps": [step], "values": [step]}]}
    return api.post(f"{run}/metrics", json=batch)


@contextmanager
def logging_throughout(server, run, threads=3):
    """Gives the steps that were acknowledged, and those that had to be sent again."""
    steps, stored, refused, enough = itertools.count(), [], [], threading.Event()

    def log():
        with Api(server.url) as api:
            api.headers = server.api.headers
            while not enough.is_set():
                step = next(steps)
                wait_for(lambda step=step: is_taken(api, step), "a point to be taken")
                stored.append(step)

    def is_taken(api, step):
        reply = post_point(api, run, step)
        assert reply.status_code in (200, 503), reply.text
        refused.extend([step] * reply.is_error)
        return reply.is_success

    with ThreadPoolExecutor(threads) as pool:
        loggers = [pool.submit(log) for _ in range(threads)]
        try:
            yield stored, refused
        finally:
            enough.set()
        for logger in loggers:
            logger.result()


def await_rescue_passes(server):
    """Until a whole one has been made from now on."""

    def stamp():
        with server.backend.db.read() as tx:
            return tx.get(rescue_passes, 1).at

    stamps = set()
    wait_for(lambda: stamps.add(stamp()) or len(stamps) > 2, "two rescue passes")


@pytest.mark.parametrize(
    "how", ["immediate", *(pytest.param(how, marks=pytest.mark.slow) for how in ("fast", "kill"))]
)
def test_a_restart_that_outlasts_the_lease_costs_nothing(
    tmp_path, postgres, url, how, upgrade_program
):
    postgres.execute(f"ALTER DATABASE {name_in(url)} SET synchronous_commit = off")
    with running_server(tmp_path / "home", database=url, auth=True) as server:
        api, worker = server.api, FakeWorker(server.url, token=server.token("worker"))
        worker.add_dataset(api)
        trained = "/runs/" + api.write("/runs", {"spec": {"dataset": "shapes", "epochs": 2}})["id"]
        attempt = worker.claim().start().epoch(0.5)
        busy, quiet = ("/runs/" + api.write("/runs", {})["id"] for _ in range(2))

        with logging_throughout(server, busy) as (stored, refused):
            wait_for(lambda: len(stored) > 20, "points")
            with stream(api, f"{quiet}/events") as events:
                assert next(events).id == "1"
                with postgres.stopped(how):
                    assert list(events) == []  # It ends in good order.
                    wait_for(lambda: refused, "a refusal")
                    server.skip(3600)
                    assert "Try again" in api.read(trained, 503)["detail"]
                    assert attempt.request("POST", "/heartbeat", json={}).status_code == 503
            before = len(stored)
            wait_for(lambda: len(stored) > before + 20, "more points")

        await_rescue_passes(server)
        attempt.finish(0.4)
        assert [one["outcome"] for one in api.read(trained)["attempts"]] == ["succeeded"]
        assert api.read(f"{busy}/series", name="x")["steps"] == sorted(stored)
        api.write(f"{quiet}/finish")
        assert [event.data["state"] for event in replay(api, f"{quiet}/events", 1)] == ["succeeded"]

        upgrade_program()
        with pytest.raises(StartupError, match="while an older server or a backup is using it"):
            open_backend(server.backend.settings).__enter__()


def test_a_commit_whose_answer_is_lost_is_stored_once(tmp_path, url):
    with Relay(url) as relay:
        relayed = f"postgresql://towerwatch@{relay.url.removeprefix('http://')}/{name_in(url)}"
        with running_server(tmp_path, database=relayed, with_duties=False) as server:
            api, new = server.api, {"headers": {"Idempotency-Key": "once"}}
            relay.cut_reply(b"COMMIT\0")
            api.write("/runs", {}, 503, **new)
            [made] = api.column("/runs", "id")
            assert api.write("/runs", {}, 201, **new)["id"] == made

            run = f"/runs/{made}"
            relay.cut_reply(b"COMMIT\0")
            assert post_point(api, run, 7).status_code == 503
            assert api.read(f"{run}/series", name="x")["steps"] == [7]
            assert post_point(api, run, 7).json()["stored"] == 0
            assert api.read(f"{run}/series", name="x")["steps"] == [7]


@pytest.mark.slow
def test_a_database_that_hangs_holds_no_request_for_ever(tmp_path, postgres, url, monkeypatch):
    monkeypatch.setattr(connections, "ANSWER_SECONDS", 2)
    limited = f"{url}?connect_timeout=2&options=-c%20statement_timeout%3D3s"
    with (
        running_server(tmp_path, database=limited, with_duties=False) as server,
        ThreadPoolExecutor(100) as pool,
    ):
        api = server.api
        run = "/runs/" + api.write("/runs", {})["id"]
        with holding(url, "runs"):
            assert post_point(api, run, 1).status_code == 503  # PostgreSQL's own time-out
            under_way = pool.submit(post_point, api, run, 1)
            wait_for(lambda: postgres.blocked(url), "the write to wait")
            with postgres.frozen():
                later = [pool.submit(api.get, run) for _ in range(99)]
                assert {sent.result().status_code for sent in (under_way, *later)} == {503}
        assert post_point(api, run, 1).json()["stored"] == 1


@pytest.mark.slow
def test_a_database_that_has_become_a_standby_is_an_outage(tmp_path, postgres, url):
    with running_server(tmp_path, database=url, with_duties=False) as server:
        setting = f"ALTER DATABASE {name_in(url)} SET default_transaction_read_only = "
        postgres.execute(setting + "on")
        postgres.end_sessions(url)
        server.api.write("/runs", {}, 503)
        postgres.execute(setting + "off")  # Only a new session sees it.
        server.api.write("/runs", {}, 201)


@pytest.mark.slow
def test_an_old_server_that_was_cut_off_does_not_touch_a_newer_schema(
    tmp_path, postgres, url, upgrade_program, monkeypatch, caplog
):
    with (
        running_server(tmp_path / "home", database=url, with_duties=False) as old,
        ThreadPoolExecutor(1) as pool,
    ):
        writes, upgrade = [], migrate.upgrade

        def upgrade_as_it_comes_back(db):
            writes.append(pool.submit(old.api.post, "/runs", json={}))
            wait_for(lambda: postgres.blocked(url) or writes[0].done(), "the old server")
            upgrade(db)

        postgres.end_sessions(url)
        upgrade_program()
        monkeypatch.setattr(migrate, "upgrade", upgrade_as_it_comes_back)
        with running_server(tmp_path / "home", database=url, with_duties=False) as new:
            assert writes[0].result().status_code == 503
            assert new.api.read("/runs")["items"] == []
        assert old.api.get(f"{old.url}/readyz").status_code == 503
        assert f"migrated from schema {NEWEST} to {NEXT}" in caplog.text
