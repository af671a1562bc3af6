"""Two servers on one PostgreSQL, each with its own memory and connections, act as one."""

import itertools
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest
import sqlalchemy as sa

from tests.support.fake_worker import FakeWorker
from tests.support.postgres import holding, name_in
from tests.support.server import Api, running_server
from tests.support.streams import stream
from tests.support.waiting import wait_for
from towerwatch_server.access.gate import TRUSTED_SECONDS
from towerwatch_server.db import database, places
from towerwatch_server.db.locks import Duty, sole_charge
from towerwatch_server.http import threads
from towerwatch_server.runs.lookup import lock_run

pytestmark = [pytest.mark.heavy, pytest.mark.slow]


@pytest.fixture
def url(postgres):
    url = postgres.create_database()
    # A server must not depend on what an administrator has made the default.
    postgres.execute(
        f"ALTER DATABASE {name_in(url)} SET default_transaction_isolation = 'repeatable read'"
    )
    yield url
    postgres.drop_database(url)


@pytest.fixture
def pair(tmp_path, url):
    options = {"database": url, "with_duties": False, "auth": True, "lease_seconds": 600}
    with (
        running_server(tmp_path, **options) as one,
        running_server(tmp_path, token=token_of(one), **options) as other,
    ):
        yield one, other


@pytest.fixture
def pool():
    with ThreadPoolExecutor(60) as threads:
        yield threads


def token_of(server):
    return server.api.headers["Authorization"].removeprefix("Bearer ")


def hire(server, name="worker", **options):
    return FakeWorker(server.url, name, token=token_of(server), **options)


def queue(server, **fields):
    return "/runs/" + server.api.write("/runs", {"spec": {"dataset": "shapes"}, **fields})["id"]


def track(server):
    return "/runs/" + server.api.write("/runs", {})["id"]


def test_sessions_revocations_and_idempotency_keys_count_on_both(pair):
    one, other = pair
    token, key = one.token(), {"headers": {"Idempotency-Key": "once"}}
    assert len({server.api.write("/runs", {}, **key)["id"] for server in pair}) == 1
    with Api(one.url) as browser, Api(other.url, token=token) as script:
        browser.headers["Host"] = "localhost"  # as behind one proxy
        session = browser.post("/session", json={"token": token}).headers["Set-Cookie"]
        browser.base_url, browser.headers["Cookie"] = script.base_url, session.partition(";")[0]
        for client in (browser, script):
            client.read("/runs")
        one.api.write("/tokens/member", method="DELETE")
        other.skip(TRUSTED_SECONDS)
        for client in (browser, script):
            client.read("/runs", 401)


def test_a_workers_claims_on_both_give_its_one_gpu_once(pair, postgres, url, pool):
    twins = [hire(server, gpus=1) for server in pair]
    twins[0].add_dataset(pair[0].api)
    twins[1].holding = set(range(10))  # Or it would hand back what the first has got.
    queue(pair[0])
    with holding(url, "runs"):
        claims = [pool.submit(twins[0].claim)]
        wait_for(lambda: postgres.blocked(url), "the first claim to have chosen")
        queue(pair[1], priority=1)
        claims.append(pool.submit(twins[1].claim))
        wait_for(lambda: len(postgres.blocked(url)) == 2 or claims[1].done(), "the second")
    assert [claim.result().gpus for claim in claims if claim.result()] == [[0]]
    assert sorted(pair[1].api.column("/runs", "state")) == ["queued", "running"]


def test_a_viewer_that_keeps_changing_servers_sees_each_write_of_both_once(pair, pool):
    runs, writers, rounds = [track(server) for server in pair], 8, 8

    def write(number):
        for step in range(number * rounds, (number + 1) * rounds):
            pair[number % 2].api.log(runs[step % 2], "x", [0], [step])

    def write_and_finish():
        try:
            list(pool.map(write, range(writers)))
        finally:
            for run in runs:
                pair[0].api.write(f"{run}/finish")

    writing = pool.submit(write_and_finish)
    path = "/events?runs=" + ",".join(run.removeprefix("/runs/") for run in runs)
    seen, last, servers = [], None, itertools.cycle(pair)
    while sum(event.data.get("state") == "succeeded" for event in seen) < len(runs):
        with stream(next(servers).api, path, last) as events:
            seen += itertools.islice(events, 7)
        last = seen[-1].id
    writing.result()
    steps = [event.data["series"][0]["steps"][0] for event in seen if event.name == "metrics"]
    assert sorted(steps) == list(range(writers * rounds))


def test_a_server_that_freezes_in_a_write_loses_its_locks(pair, monkeypatch):
    one, other = pair
    run = track(one)
    with ExitStack() as frozen:
        with monkeypatch.context() as patch:
            patch.setattr(database, "IDLE_WRITER_SECONDS", 0.5)
            lock_run(frozen.enter_context(one.backend.db.write()), run.removeprefix("/runs/"))
        assert other.api.log(run, "x", [1]) == 1
        with pytest.raises(sa.exc.OperationalError):  # and so a 503
            frozen.close()


def test_a_server_that_freezes_in_a_duty_is_relieved(pair):
    def in_charge(server):
        with sole_charge(server.backend.db, Duty.CLEANING, 60) as charged:
            return charged

    with sole_charge(pair[0].backend.db, Duty.CLEANING, 0.5) as charged:
        assert charged
        wait_for(lambda: in_charge(pair[1]), "the other to take over")
    assert in_charge(pair[0])


def test_one_server_cleans_at_a_time(pair, postgres, url, pool):
    one, other = pair
    one.api.write(f"{(run := track(one))}/finish")
    one.api.write(run, method="DELETE")
    for server in pair:
        server.skip(8 * 86400)
    with holding(url, "runs"):
        cleaning = pool.submit(one.clean)
        wait_for(lambda: postgres.blocked(url), "the first to reach the run")
        other.clean()
    cleaning.result()
    other.api.read(run, 404)


def test_two_servers_stop_one_run_for_one_that_waits(pair, postgres, url, pool):
    one, other = pair
    first, second = hire(one, "first"), hire(other, "second")
    first.add_dataset(one.api)
    queue(one, name="early")
    early = first.claim()
    queue(one, priority=-1)
    lesser = second.claim()
    urgent = queue(one, priority=5)
    with holding(url, "jobs", "id = (SELECT max(id) FROM jobs WHERE state = 'running')"):
        preempting = pool.submit(one.preempt)
        wait_for(lambda: postgres.blocked(url), "the first to choose the lesser run")
        one.api.write(f"/runs/{early.job.run}", {"priority": -2}, method="PATCH")
        other.preempt()  # It would now choose the early one.
    preempting.result()
    other.preempt()
    assert (early.heartbeat(), lesser.heartbeat()) == (None, "preempt")
    assert one.api.read(urgent)["state"] == "queued"


def test_a_crowd_takes_few_connections_and_none_that_a_heartbeat_needs(pair, postgres, url, pool):
    one, _ = pair
    (worker := hire(one)).add_dataset(one.api)
    queue(one)
    attempt, run = worker.claim(), track(one)

    with holding(url, "runs", "kind = 'tracked'"):
        batches = [pool.submit(one.api.log, run, "x", [0], [step]) for step in range(25)]
        wait_for(lambda: len(postgres.blocked(url)) >= threads.WRITERS, "the batches to wait")
        assert one.api.read(run)["summary"] == {}
        assert len(postgres.blocked(url)) == threads.WRITERS

        others = [pool.submit(one.api.post, f"{run}/heartbeat") for _ in range(25)]
        wait_for(lambda: len(postgres.blocked(url)) >= places.SHARED, "the crowd to wait")
        assert attempt.heartbeat() is None
        assert one.api.get(f"{one.url}/readyz").json()["database"] == "ok"
        assert len(postgres.blocked(url)) == places.SHARED
    assert [sent.result() for sent in batches] == [1] * 25
    assert all(sent.result().is_success for sent in others)
