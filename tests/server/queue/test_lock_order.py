"""On PostgreSQL, whoever waits for a job holds nothing that its holder could go on to want."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.postgres import holding
from tests.support.waiting import wait_for
from towerwatch_server import duties
from towerwatch_server.queue.tables import attempt_partners, attempts, jobs

pytestmark = [pytest.mark.heavy, pytest.mark.parametrize("server", ["postgres"], indirect=True)]


@pytest.fixture
def bob(submit, hire):
    """A partner in one run, and the first machine of a later one."""
    ann, bob = workers = [hire(name, gpus=2, peer=name) for name in ("ann", "bob")]
    for worker in workers:
        worker.claim()
    for crew in ((ann, bob), (bob, ann)):
        submit(spec={"machines": 2})
        assert [worker.claim().rank for worker in crew] == [0, 1]
    return bob


def locked_while_waiting_for_the_first_job(server, postgres, work):
    """How many jobs, attempts and partners. The one job is the test's own."""
    url = server.backend.settings.database
    first = "id = (SELECT min(id) FROM jobs WHERE state = 'running')"

    def locked(tx, table):
        free = tx.all(table.select().with_for_update(skip_locked=True))
        return len(tx.all(table.select())) - len(free)

    with ThreadPoolExecutor(1) as pool, holding(url, "jobs", first):
        done = pool.submit(work)
        wait_for(lambda: postgres.blocked(url) or done.done(), "it to reach the job")
        assert not done.done()
        with server.backend.db.write() as tx:
            found = [locked(tx, table) for table in (jobs, attempts, attempt_partners)]
    done.result()
    return found


def test_a_worker_that_leaves_takes_its_jobs_in_order(server, postgres, bob):
    assert locked_while_waiting_for_the_first_job(server, postgres, bob.check_out) == [1, 0, 0]


@pytest.mark.usefixtures("bob")
def test_leases_are_extended_under_their_jobs_locks(server, postgres):
    def rescue():
        duties.rescue_pass(server.backend)

    rescue()
    server.skip(60)
    assert locked_while_waiting_for_the_first_job(server, postgres, rescue) == [1, 0, 0]
