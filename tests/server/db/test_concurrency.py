"""Many requests at once: none is refused, and nothing is lost or doubled."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import httpx
import pytest

from tests.support.cluster import Cluster
from tests.support.server import Api
from tests.support.waiting import wait_for

pytestmark = pytest.mark.heavy


def at_once(server, count, task):
    together = threading.Barrier(count)

    def with_own_connection(number):
        with Api(server.url) as api:
            together.wait()
            return task(api, number)

    with ThreadPoolExecutor(count) as pool:
        return list(pool.map(with_own_connection, range(count)))


def test_32_writers_and_readers_lose_nothing(server, api, track):
    runs, rounds = [track(), track()], 3

    def write_and_read(api, number):
        run = runs[number % 2]
        for step in range(number * rounds, (number + 1) * rounds):
            # Large enough that batches are sealed into chunks while others read.
            api.log(run, "loss", [step] * 800, [step] * 800)
            assert api.read(f"{run}/series", name="loss", max_points=10)["count"] % 800 == 0

    at_once(server, 32, write_and_read)
    for parity, run in enumerate(runs):
        steps = [step for step in range(32 * rounds) if step // rounds % 2 == parity]
        assert api.read(f"{run}/series", name="loss")["values"] == sorted(steps * 800)
        assert api.read(run)["summary"]["loss"]["count"] == len(steps) * 800


def test_one_idempotency_key_from_many_clients_makes_one_run(server, api):
    def create(api, _):
        return api.write("/runs", {"project": "new"}, 201, headers={"Idempotency-Key": "k"})["id"]

    assert set(at_once(server, 8, create)) == set(api.column("/runs", "id"))
    assert len(api.column("/runs", "id")) == 1


def test_imports_of_one_name_each_get_a_version(server, api):
    new = {"name": "shapes", "upload": api.post("/uploads", content=b"zip").json()["id"]}
    versions = at_once(server, 8, lambda api, _: api.write("/datasets", new)["version"])
    assert sorted(versions) == list(range(1, 9))


def test_users_a_worker_and_the_duties_never_deadlock_over_a_run(server, api, submit, worker):
    run = submit(spec={"epochs": 100})
    attempt = worker.claim().start().epoch(1.0)
    tasks = [
        lambda _: attempt.epoch(0.5),
        lambda _: attempt.heartbeat(**{"system/cpu": 1}),
        lambda api: (api.write(f"{run}/pause"), api.write(f"{run}/resume")),
        lambda api: api.write(f"{run}/checkpoints/latest", {"pinned": True}, method="PATCH"),
        lambda api: api.delete(
            f"/runs/{api.write(f'{run}/fork')['id']}?purge=1"
        ).raise_for_status(),
        lambda _: (server.let_pass(0), server.preempt()),
    ]
    at_once(server, len(tasks), lambda api, number: [tasks[number](api) for _ in range(4)])
    assert api.read(f"{run}/series", name="train/loss")["steps"] == list(range(1, 21))


def test_every_acknowledged_point_survives_a_kill_in_the_midst_of_writing(tmp_path):
    acknowledged = {1: 0, 1000: 0}  # By the size of a batch: one kind waits, and one is sealed.

    def write_until_killed(size):
        with Api(cluster.url) as api, suppress(httpx.TransportError):
            while True:
                steps = list(range(acknowledged[size], acknowledged[size] + size))
                series = [{"name": "loss", "steps": steps, "values": steps}]
                acknowledged[size] += api.write(f"{runs[size]}/metrics", {"series": series})[
                    "stored"
                ]

    with Cluster(tmp_path) as cluster, ThreadPoolExecutor(2) as pool:
        runs = {size: "/runs/" + cluster.api.write("/runs", {})["id"] for size in acknowledged}
        writing = pool.map(write_until_killed, acknowledged)
        try:
            wait_for(lambda: all(n > 20 * size for size, n in acknowledged.items()), "20 batches")
        finally:
            cluster.server.kill()
        list(writing)
        cluster.restart_server()
        for size, count in acknowledged.items():
            stored = cluster.api.read(f"{runs[size]}/series", name="loss")["values"]
            assert stored in (list(range(count)), list(range(count + size)))
