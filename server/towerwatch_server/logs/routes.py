"""GET /runs/{id}/log."""

from functools import partial

from fastapi import APIRouter, Request, Response

from towerwatch_server.http.dependencies import BackendDep, RunRef
from towerwatch_server.http.downloads import Download, documented, respond
from towerwatch_server.logs import service
from towerwatch_server.runs.lookup import find_run

router = APIRouter(tags=["runs"])


@router.get("/runs/{id}/log", **documented("text/plain"))
def get_log(backend: BackendDep, request: Request, ref: RunRef) -> Response:
    """What the run's attempts printed. `Range: bytes=-65536` gives the tail."""
    with backend.db.read() as tx:
        run = find_run(tx, ref)
        size = service.size(tx, run.id)
    log = Download(size, f"{run.uid}-{size}", partial(service.read, backend.db, run.id))
    return respond(request, log, "text/plain; charset=utf-8", "run.log")
