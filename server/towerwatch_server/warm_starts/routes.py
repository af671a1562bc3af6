"""GET /runs/{id}/warm-start."""

from fastapi import APIRouter

from towerwatch.wire.warm_start import WarmStart
from towerwatch_server.http.dependencies import BackendDep, RunRef
from towerwatch_server.runs.lookup import find_run
from towerwatch_server.warm_starts import service

router = APIRouter(tags=["runs"])


@router.get("/runs/{id}/warm-start")
def get_warm_start(backend: BackendDep, ref: RunRef) -> WarmStart:
    """Which variables the run's `init` loaded, and why the others started afresh."""
    with backend.db.read() as tx:
        return service.report(tx, find_run(tx, ref))
