"""GET /workers and GET /queue."""

from fastapi import APIRouter

from towerwatch.wire.base import Page
from towerwatch.wire.queue import QueuedJob, Worker
from towerwatch_server.db.paging import page_of
from towerwatch_server.http.dependencies import BackendDep, PageDep
from towerwatch_server.queue import views

router = APIRouter(tags=["queue"])


@router.get("/workers")
def list_workers(backend: BackendDep, page: PageDep) -> Page[Worker]:
    """The workers seen in the last ten minutes, with their devices and jobs."""
    with backend.db.read() as tx:
        return page_of(views.list_workers(tx), page)


@router.get("/queue")
def list_queue(backend: BackendDep, page: PageDep) -> Page[QueuedJob]:
    """The waiting jobs in the order they are considered, each with what it waits for."""
    with backend.db.read() as tx:
        return page_of(views.list_queue(tx), page)
