"""Workers register by claiming, and each job goes to exactly one of them."""

import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from tests.support.fake_worker import FakeWorker
from tests.support.waiting import wait_for
from towerwatch.wire.protocol import PROTOCOL_HEADER
from towerwatch_server.queue import tables


def test_many_workers_claiming_at_once_never_get_the_same_job(api, submit, hire):
    runs = [submit(f"run-{n}") for n in range(24)]
    workers = [hire(f"worker-{n}", cpu_slots=3) for n in range(8)]
    together = threading.Barrier(len(workers))

    def fill_its_slots(worker):
        together.wait()
        return [f"/runs/{worker.claim(wait=60).job.run}" for _ in range(3)]

    with ThreadPoolExecutor(len(workers)) as pool:
        claims = list(pool.map(fill_its_slots, workers))

    assert Counter(run for claimed in claims for run in claimed) == Counter(runs)
    assert set(api.column("/runs", "state")) == {"running"}


def test_a_waiting_claim_gets_a_run_that_is_submitted_meanwhile(api, submit, hire):
    with ThreadPoolExecutor(1) as pool:
        claim = pool.submit(hire("patient").claim, wait=60)
        wait_for(lambda: "patient" in api.column("/workers", "name"), "the claim to arrive")
        run = submit()
        assert run.endswith(claim.result().job.run)


def test_an_assignment_holds_the_resolved_spec_and_files_that_can_be_fetched(api, submit, worker):
    run = submit()
    attempt = worker.claim()
    assert attempt.job.spec.model_dump(mode="json") == api.read(run)["spec"]
    assert attempt.job.resume is None
    files = [*attempt.job.inputs(), *attempt.job.shards()]
    sizes = [file.size for file in files]
    assert [len(attempt.fetch(file)) for file in files] == sizes
    assert sum(sizes) == api.read("/datasets/shapes")["size_bytes"]


def test_an_import_does_not_wait_behind_training(api, submit, worker):
    submit(), submit()
    assert worker.claim().job.kind == "train"
    assert worker.add_dataset(api, "other")["state"] == "ready"
    assert worker.claim() is None


def test_a_job_whose_reply_was_lost_is_handed_out_again_at_no_cost(server, api, submit, worker):
    run = submit()
    for _ in range(server.backend.settings.max_attempts + 1):
        worker.holding.discard(worker.claim().id)
    *lost, last = api.read(run)["attempts"]
    assert {attempt["reason"] for attempt in lost} == {"The job never reached the worker."}
    assert last["outcome"] is None


def test_a_job_that_keeps_taking_its_worker_down_fails_in_the_end(server, api, submit, hire):
    run = submit()
    for _ in range(server.backend.settings.max_attempts):
        hire("restarted").claim().start()
    assert hire("restarted").claim() is None
    assert api.read(run)["state"] == "failed"
    assert "restarted" in api.read(run)["state_reason"]


def test_a_worker_that_checks_out_returns_its_jobs_and_goes_offline(api, submit, worker):
    run = submit()
    worker.claim().start()
    assert [job["name"] for job in api.column("/workers", "jobs")[0]] == ["trial"]
    worker.check_out()
    assert api.column("/workers", "online") == [False]
    assert api.read(run)["attempts"][0]["outcome"] == "interrupted"
    assert "none is online" in api.read(run)["state_reason"]


def test_a_worker_that_leaves_for_good_is_forgotten_at_once(server, api, submit, worker):
    worker.check_out(for_good=True)
    assert FakeWorker(server.url, "head", cpu_slots=0).claim() is None
    run = submit()
    visitor = FakeWorker(server.url, "node17", gpus=1)
    assert visitor.claim().gpus == [0]
    visitor.check_out(for_good=True)
    assert api.column("/workers", "name") == ["head"]
    (attempt,) = api.read(run)["attempts"]
    assert (attempt["worker"], attempt["outcome"]) == ("node17", "interrupted")
    (waiting,) = api.items("/queue")
    assert waiting["device"] == "auto"
    assert waiting["reason"].startswith("needs a worker with GPUs or a CPU slot")


def test_a_worker_of_another_version_is_told_what_to_install(api, worker):
    claim = worker.next_claim()
    problem = worker.http.write("/claim", claim, 400, headers={PROTOCOL_HEADER: "999"})
    assert "Install Towerwatch" in problem["detail"]
    assert api.read("/workers")["items"] == []


def test_a_worker_gone_for_a_month_is_forgotten_and_its_attempts_are_not(
    server, api, submit, worker
):
    run = submit()
    worker.claim().start().finish()
    server.skip(31 * 86400)
    server.clean()
    with server.backend.db.read() as tx:
        assert tx.all(tables.workers.select()) == []
    assert api.read(run)["attempts"][0]["worker"] == "worker"


def test_a_claim_that_arrives_after_a_later_one_ends_no_attempt(api, submit, worker):
    run, held_up = submit(), worker.next_claim()
    attempt = worker.claim()
    assert worker.http.write("/claim", held_up) is None
    assert attempt.heartbeat() is None
    assert [one["outcome"] for one in api.read(run)["attempts"]] == [None]
