"""Polls leave SQLite alone while nothing is written for them, and still miss nothing."""

import math
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
import sqlalchemy as sa

from tests.support.streams import stream
from tests.support.waiting import wait_for
from towerwatch.wire.events import ReloadEvent
from towerwatch_server.db import changes
from towerwatch_server.db.database import Database
from towerwatch_server.events import poller, routes
from towerwatch_server.events.service import publish
from towerwatch_server.queue import claims
from towerwatch_server.runs.tables import runs

pytestmark = pytest.mark.parametrize("server", ["sqlite"], indirect=True)


@pytest.fixture
def _never_anyway(monkeypatch):
    monkeypatch.setattr(changes, "_TRUSTED_SECONDS", math.inf)


def spy(monkeypatch, module, name):
    """The list of what its calls have returned."""
    results, function = [], getattr(module, name)

    def noting(*arguments):
        results.append(function(*arguments))
        return results[-1]

    monkeypatch.setattr(module, name, noting)
    return results


@pytest.mark.usefixtures("_never_anyway")
def test_a_claim_looks_once_if_the_queue_stays_as_it_is(worker, monkeypatch):
    looks = spy(monkeypatch, claims, "try_claim")
    assert worker.claim(wait=0.3) is None
    assert len(looks) == 1


@pytest.mark.usefixtures("_never_anyway")
@pytest.mark.parametrize("change", ["submitted", "succeeded", "crashed"])
def test_a_claim_looks_again_at_a_new_job_or_a_free_place(submit, worker, monkeypatch, change):
    if change != "submitted":
        submit(), submit()
        attempt = worker.claim().start()
    looks = spy(monkeypatch, claims, "try_claim")
    with ThreadPoolExecutor(1) as pool:
        claim = pool.submit(worker.claim, wait=10)
        wait_for(lambda: looks, "the claim's first look")
        submit() if change == "submitted" else attempt.end(change)
        assert claim.result().job.kind == "train"
    assert looks[0] is None


@pytest.mark.usefixtures("_never_anyway")
def test_a_stream_reads_only_when_there_is_an_event(api, track, monkeypatch):
    monkeypatch.setattr(routes, "_PING_SECONDS", 0)
    run, reads = track(), spy(monkeypatch, poller, "news_since")
    with api.stream("GET", f"{run}/events?after=1") as reply:
        lines = filter(None, reply.iter_lines())
        assert [next(lines) for _ in range(3)] == [": ping"] * 3
        assert len(reads) == 1
        api.log(run, "loss", [1])
        assert "event: metrics" in lines


def test_what_another_process_wrote_is_found_too(server, api, track):
    run = track()
    other = Database(f"sqlite:///{server.backend.db.file}")
    with closing(other), stream(api, f"{run}/events") as events:
        assert next(events).name == "state"
        with other.write() as tx:
            publish(tx, tx.scalar(sa.select(runs.c.id)), ReloadEvent(run="any"))
        assert next(events).name == "reload"
