"""A run on several machines: claimed together, reported by the first, and ended together."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.server import checked
from towerwatch.wire.reports import Outcome
from towerwatch_server.queue import partners

LEASE = 30


@pytest.fixture
def pair(hire):
    workers = [hire(name, gpus=2, peer=f"{name}:8471") for name in ("ann", "bob")]
    for worker in workers:
        worker.claim()
    return workers


@pytest.fixture
def crew(submit, pair):
    run = submit(spec={"machines": 2})
    return run, *(worker.claim() for worker in pair)


def news(attempt, **beat):
    return checked(attempt.request("POST", "/heartbeat", json=beat))["crew"]


def ready(attempt):
    name = attempt.worker.info.name
    return news(attempt, peer={"name": name, "host": name, "port": 8471, "threads": 4})


def leave(partner, outcome, reason=None):
    partner.worker.holding.discard(partner.id)
    return partner.request("POST", "/leave", json={"outcome": outcome, "reason": reason})


def ending(api, run):
    attempt = api.read(run)["attempts"][0]
    return attempt["outcome"], attempt["reason"]


def test_it_waits_for_enough_workers_that_have_opted_in(api, submit, hire):
    ann, bob = hire("ann", gpus=1, peer="ann"), hire("bob", gpus=1)
    run = submit(spec={"machines": 2})
    assert [bob.claim(), ann.claim(), bob.claim()] == [None] * 3
    reason = api.read(run)["state_reason"]
    assert "needs 1 GPU on each of 2 machines; only ann will do" in reason
    assert "bob has no `--peer-address`" in reason


def test_no_machine_is_taken_until_all_have_room(api, submit, pair):
    ann, bob = pair
    submit(spec={"towers": 2})
    busy = bob.claim()
    run = submit(spec={"machines": 2, "towers": 2})
    assert ann.claim() is None
    assert (
        "2 GPUs on each of 2 machines; there is room only on ann" in api.read(run)["state_reason"]
    )

    busy.end()
    first = ann.claim()
    submit(spec={"towers": 1})  # It finds bob's GPUs taken, though bob has yet to hear of that.
    assert [len(one["jobs"]) for one in api.items("/workers") if one["gpus"]] == [1, 1]
    partner = bob.claim()
    assert (first.rank, partner.rank, partner.id, partner.job) == (0, 1, first.id, first.job)
    assert api.read(run)["attempts"][0]["partners"] == [{"worker": "bob", "gpus": [0, 1]}]
    assert bob.claim() is None


def test_workers_that_ask_at_once_never_share_a_gpu(submit, hire):
    workers = [hire(f"w{n}", gpus=2, peer=f"w{n}") for n in range(4)]
    for worker in workers:
        worker.claim()
    for machines in (2, 1, 3, 2, 1, 1):
        submit(spec={"machines": machines})

    def gpus_given(worker):
        return [gpu for _ in range(4) if (given := worker.claim()) for gpu in given.gpus]

    with ThreadPoolExecutor(len(workers)) as pool:
        given = list(pool.map(gpus_given, workers))
    for worker, gpus in zip(workers, given, strict=True):
        assert sorted(gpus + gpus_given(worker)) == [0, 1]


def test_a_partners_job_is_kept_only_until_it_is_taken(server, submit, pair):
    submit(spec={"machines": 2, "batch_size": 2})
    first = pair[0].claim()

    def kept():
        with server.backend.db.read() as tx:
            return partners.of(tx, first.id)[0].job

    assert kept()["run"] == first.job.run
    assert pair[1].claim().job == first.job
    assert kept() is None


def test_each_learns_the_addresses_once_all_are_ready(crew):
    _, first, partner = crew
    assert ready(partner)["peers"] is None
    assert [peer["name"] for peer in ready(first)["peers"]] == ["ann", "bob"]
    assert news(partner)["peers"] == news(first)["peers"]

    assert not news(first)["stopping"]
    news(partner, stopping=True)
    assert news(first)["stopping"]


def test_a_partner_may_fetch_but_not_report(api, crew):
    run, first, partner = crew
    assert partner.fetch(partner.job.dataset.index) == first.fetch(first.job.dataset.index)
    assert partner.deliver(Outcome(outcome="succeeded")).status_code == 409
    assert partner.request("PUT", f"/blobs/{'0' * 64}", content=b"x").status_code == 409
    partner.heartbeat(**{"system/cpu": 1})
    assert api.read(run)["summary"] == {}
    assert leave(first, "failed").status_code == 422


def test_the_first_delivers_what_it_has_before_a_partners_death_ends_the_attempt(api, pair, crew):
    run, first, partner = crew
    checked(leave(partner, "crashed", "It ran out of memory."))
    assert partner.request("POST", "/heartbeat", json={}).status_code == 409
    assert news(first)["broken"]
    first.start().train(3).checkpoint()
    first.end("interrupted")

    assert ending(api, run) == ("crashed", "On bob: It ran out of memory.")
    assert [worker.claim().job.resume is not None for worker in pair] == [True, True]
    assert api.read(run)["attempts"][1]["start_step"] == 3


@pytest.mark.parametrize(
    ("of_partner", "of_first", "state"),
    [
        ("failed", "crashed", "failed"),
        ("crashed", "succeeded", "succeeded"),
        ("succeeded", "crashed", "queued"),
        ("interrupted", "interrupted", "queued"),
    ],
)
def test_what_becomes_of_the_run(api, crew, of_partner, of_first, state):
    run, first, partner = crew
    checked(leave(partner, of_partner, "Why."))
    assert news(first)["broken"] == (of_partner != "succeeded")
    first.end(of_first)
    assert api.read(run)["state"] == state


def test_a_silent_partner_breaks_the_attempt(server, api, crew):
    run, first, _ = crew
    server.let_pass(LEASE - 10)
    assert not news(first)["broken"]
    server.let_pass(11)
    assert news(first)["broken"]
    first.end("interrupted")
    assert ending(api, run) == ("expired", "The worker bob was silent for 30 seconds.")


def test_a_silent_first_machine_ends_it_for_the_partner_too(server, api, crew):
    run, _, partner = crew
    server.let_pass(LEASE - 10)
    partner.heartbeat()
    server.let_pass(11)
    assert partner.request("POST", "/heartbeat", json={}).status_code == 409
    assert ending(api, run)[0] == "expired"


@pytest.mark.parametrize(
    ("mishap", "outcome"),
    [("never asks", "interrupted"), ("stops", "interrupted"), ("is unfit", "interrupted"),
     ("loses the reply", "interrupted"), ("restarts", "crashed")],
)  # fmt: skip
def test_only_a_partner_that_began_can_use_up_an_attempt(
    server, api, submit, pair, mishap, outcome
):
    (ann, bob), run = pair, submit(spec={"machines": 2})
    first = ann.claim()
    if mishap == "never asks":
        server.let_pass(LEASE - 10)
        first.heartbeat()
        server.let_pass(11)
    elif mishap == "stops":
        bob.check_out()
    elif mishap == "is unfit":
        bob.info = bob.info.model_copy(update={"unavailable": "its disk is full"})
        assert bob.claim() is None
    else:
        partner = bob.claim()
        if mishap == "restarts":
            ready(partner)
        bob.holding.clear()
        assert bob.claim() is None
    assert news(first)["broken"]
    first.end("interrupted")
    assert ending(api, run)[0] == outcome
