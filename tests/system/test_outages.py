"""Every kind of client outlasts a proxy with no server behind it, and servers with no database."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

import pytest
from playwright.sync_api import expect

import towerwatch
from tests.support.browser import browser_page
from tests.support.postgres import running_postgres
from tests.support.records import RESUMABLE, differences, patterns_archive, record_of
from tests.support.two_servers import BROKEN_REQUEST, TwoServers
from tests.support.waiting import wait_for
from tests.web.reading import state
from towerwatch_cli.parts import READY

pytestmark = [pytest.mark.heavy, pytest.mark.slow]

LEASE_SECONDS = 8


@contextmanager
def without_servers(cluster, _):
    for server in cluster.servers:
        server.service.kill()
    yield 502
    for server in cluster.servers:
        server.service.start()
    for server in cluster.servers:
        server.service.says(READY)


@contextmanager
def without_database(_, postgres):
    with postgres.stopped("kill"):
        yield 503


@pytest.mark.parametrize("outage", [without_servers, without_database])
def test_all_go_on_after_an_outage_longer_than_the_lease(
    tmp_path, bucket, unbroken, monkeypatch, outage
):
    with (
        ThreadPoolExecutor(2) as pool,
        running_postgres() as postgres,
        TwoServers(tmp_path, postgres, bucket, "--lease-seconds", LEASE_SECONDS) as cluster,
        browser_page([BROKEN_REQUEST], ignore_https_errors=True) as page,
        ExitStack() as stack,
    ):
        api, worker, script = cluster.api, cluster.start_worker(), cluster.start_script()
        cluster.add_dataset("patterns", patterns_archive())
        run = cluster.submit(RESUMABLE)
        run_id = run.removeprefix("/runs/")
        command = cluster.start_command("logs", run_id, "--follow")
        cluster.sign_in(page)
        page.goto(f"{cluster.url}/#{run}")
        monkeypatch.setenv("SSL_CERT_FILE", cluster.variables["SSL_CERT_FILE"])
        client = stack.enter_context(towerwatch.Client(cluster.url, cluster.token))
        events = pool.submit(list, client.run(run_id).events())
        waiting = pool.submit(client.run(run_id).wait)
        cluster.trains(run, past_step=20)
        (child := worker.child()).suspend()
        expect(state(page)).to_contain_text("running")

        with outage(cluster, postgres) as status:
            assert api.get(run).status_code == status
            worker.says("their reports wait on disk")
            script.says("will be sent again")
            command.says("Waiting for it to come back")
            expect(page.get_by_role("alert")).to_be_visible()
            child.resume()
            page.wait_for_timeout(1000 * (LEASE_SECONDS + 1))  # Nothing tells of a lease meanwhile.

        wait_for(lambda: all(api.get(run).is_success for _ in range(4)), "both servers")
        assert waiting.result().state == "succeeded"
        assert len(api.read(run)["attempts"]) == 1
        assert differences(record_of(api, run), unbroken) == []
        expect(state(page)).to_contain_text("succeeded")
        script.finish_and_check(api)

        log = api.get(f"{run}/log").text
        assert "".join(one["text"] for one in events.result() if one["event"] == "log") == log
        assert command.process.wait() == 0
        printed = command.output.splitlines()
        assert [line for line in printed if "Waiting for it" not in line] == log.splitlines()
