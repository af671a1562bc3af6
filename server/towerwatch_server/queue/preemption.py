"""Ask running jobs to give way, where placement says they should."""

from towerwatch_server.db.database import Database
from towerwatch_server.queue.jobs import request_stop
from towerwatch_server.queue.snapshot import current_plan
from towerwatch_server.queue.tables import jobs


def request_preemptions(db: Database) -> None:
    with db.read() as tx:
        if not current_plan(tx).preemptions:
            return
    with db.write() as tx:
        preemptions = current_plan(tx).preemptions
        involved = sorted({*preemptions, *preemptions.values()})
        locked = {job_id: tx.lock(jobs, job_id) for job_id in involved}
        for leaving_id, waiting_id in preemptions.items():
            leaving, waiting = locked[leaving_id], locked[waiting_id]
            if leaving is None or leaving.state != "running" or leaving.stop_request is not None:
                continue
            if waiting is not None and waiting.state == "queued":
                request_stop(tx, leaving, "preempt")
                tx.update(jobs, waiting_id, promised=True)
