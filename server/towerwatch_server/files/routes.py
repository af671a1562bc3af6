"""The routes under /runs/{id}/files."""

from fastapi import APIRouter, Request, Response
from starlette.concurrency import run_in_threadpool

from towerwatch.wire.base import Name, Page
from towerwatch.wire.files import FileName, RunFile
from towerwatch_server.blobs.reading import as_download
from towerwatch_server.blobs.service import receive
from towerwatch_server.db.database import Row
from towerwatch_server.files import service
from towerwatch_server.http.dependencies import BackendDep, PageDep, RunRef
from towerwatch_server.http.downloads import documented, respond
from towerwatch_server.http.file_bodies import FILE_BODY, raw_file
from towerwatch_server.runs.lookup import find_run, lock_run, require_out_of_trash

router = APIRouter(prefix="/runs/{id}/files", tags=["files"])

_BYTES = "application/octet-stream"


@router.get("")
def list_files(backend: BackendDep, ref: RunRef, page: PageDep) -> Page[RunFile]:
    """The files that the run or its script has stored."""
    with backend.db.read() as tx:
        return service.list_files(tx, find_run(tx, ref).id, page)


@router.get("/{name:path}", **documented(_BYTES, "image/png"))
def download_file(backend: BackendDep, request: Request, ref: RunRef, name: Name) -> Response:
    """One of them. Its name may have slashes."""
    with backend.db.read() as tx:
        blob = service.blob_of(tx, find_run(tx, ref).id, name)
    # Always as an attachment, and under no type that a browser would run.
    media_type = "image/png" if name.endswith(".png") else _BYTES
    return respond(request, as_download(backend, blob), media_type, name.rpartition("/")[2])


@router.put("/{name:path}", openapi_extra=FILE_BODY)
async def put_file(backend: BackendDep, request: Request, ref: RunRef, name: FileName) -> RunFile:
    """Store the request's body as a file of the run, in place of any of that name."""

    def check() -> None:
        with backend.db.read() as tx:
            require_out_of_trash(find_run(tx, ref))

    def register(blob: Row) -> RunFile:
        with backend.db.write() as tx:
            return service.put(tx, require_out_of_trash(lock_run(tx, ref)).id, name, blob)

    await run_in_threadpool(check)
    return await run_in_threadpool(register, await receive(backend, raw_file(request)))


@router.delete("/{name:path}", status_code=204)
def delete_file(backend: BackendDep, ref: RunRef, name: Name) -> None:
    """Remove one of them for good."""
    with backend.db.write() as tx:
        service.delete(tx, require_out_of_trash(lock_run(tx, ref)).id, name)
