"""A worker's token reaches its own jobs, and no other worker's."""

import hashlib
from concurrent.futures import ThreadPoolExecutor

from tests.support.fake_worker import FakeWorker
from tests.support.waiting import wait_for


def test_the_id_that_is_listed_does_not_let_one_worker_act_as_another(server, api, submit, worker):
    run = submit()
    attempt = worker.claim().start()
    [listed] = api.column("/workers", "id")

    other = FakeWorker(server.url, listed, token=server.token("worker", "other"))
    with other.http:
        assert other.claim() is None
        other.check_out()
    assert attempt.heartbeat() is None
    assert api.read(run)["state"] == "running"


def test_an_attempt_fetches_only_its_jobs_files(api, submit, worker):
    submit()
    attempt = worker.claim()
    api.put(f"/runs/{api.write('/runs', {})['id']}/files/notes", content=b"another run's")
    foreign = hashlib.sha256(b"another run's").hexdigest()

    assert attempt.request("GET", f"/blobs/{foreign}").status_code == 404
    assert attempt.fetch(attempt.job.shards()[0])


def test_a_claim_that_is_waiting_gets_no_job_once_its_token_is_revoked(server, api, submit, worker):
    late = FakeWorker(server.url, "late", token=server.token("worker", "late"))
    with late.http, ThreadPoolExecutor(1) as pool:
        claim = pool.submit(late.claim, wait=60)
        wait_for(lambda: "late" in api.column("/workers", "name"), "the claim to arrive")
        api.delete("/tokens/late")
        assert claim.result(timeout=30) is None
        late.http.write("/claim", {}, 401)
