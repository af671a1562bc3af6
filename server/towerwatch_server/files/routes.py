"""The routes under /runs/{id}/files."""

from fastapi import APIRouter, Request, Response

from towerwatch.wire.base import Name, Page
from towerwatch.wire.files import RunFile
from towerwatch_server.blobs.service import as_download
from towerwatch_server.files import service
from towerwatch_server.http.dependencies import BackendDep, PageDep, RunRef
from towerwatch_server.http.downloads import documented, respond
from towerwatch_server.runs.lookup import find_run

router = APIRouter(prefix="/runs/{id}/files", tags=["runs"])

_BYTES = "application/octet-stream"


@router.get("")
def list_files(backend: BackendDep, ref: RunRef, page: PageDep) -> Page[RunFile]:
    with backend.db.read() as tx:
        return service.list_files(tx, find_run(tx, ref).id, page)


@router.get("/{name:path}", **documented(_BYTES))
def download_file(backend: BackendDep, request: Request, ref: RunRef, name: Name) -> Response:
    with backend.db.read() as tx:
        blob = service.blob_of(tx, find_run(tx, ref).id, name)
    # Always as an attachment, and under no type that a browser would run.
    media_type = "image/png" if name.endswith(".png") else _BYTES
    return respond(request, as_download(backend, blob), media_type, name.rpartition("/")[2])
