"""A run's findings."""

from fastapi import APIRouter

from towerwatch.wire.base import Page
from towerwatch.wire.findings import Finding
from towerwatch_server.db.paging import page_of
from towerwatch_server.findings import service
from towerwatch_server.http.dependencies import BackendDep, PageDep, RunRef
from towerwatch_server.runs.lookup import find_run

router = APIRouter(tags=["insights"])


@router.get("/runs/{id}/findings")
def list_findings(backend: BackendDep, ref: RunRef, page: PageDep) -> Page[Finding]:
    """At most one of each kind. Those that stand come first, and of those the gravest."""
    with backend.db.read() as tx:
        return page_of(service.of_run(tx, find_run(tx, ref).id), page)
