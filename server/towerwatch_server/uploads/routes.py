"""Take an upload, and say beforehand how large one may be."""

from fastapi import APIRouter, Request
from starlette.concurrency import run_in_threadpool

from towerwatch.wire.base import Name
from towerwatch.wire.datasets import Upload, UploadRoom
from towerwatch_server.blobs import service as blobs
from towerwatch_server.http.dependencies import BackendDep, IdempotencyDep
from towerwatch_server.http.file_bodies import FILE_BODY, raw_file
from towerwatch_server.uploads import service

router = APIRouter(tags=["uploads"])


@router.get("/uploads/room")
def get_upload_room(backend: BackendDep) -> UploadRoom:
    """For a client that reads a refusal only once it has sent the whole file."""
    limits, disk = backend.settings.limits, backend.blob_disk
    if disk and (room := disk.room()) < limits.upload_bytes:
        return UploadRoom(size=room, reason=f"The server's disk has room for {room:,} bytes.")
    if (most := backend.store.most_unsized_bytes) and most < limits.upload_bytes:
        reason = f"The bucket takes {most:,} bytes this way. For more, POST it with `curl -T`."
        return UploadRoom(size=most, reason=reason)
    return UploadRoom(size=limits.upload_bytes, reason=limits.stated("upload_bytes"))


@router.post("/uploads", status_code=201, openapi_extra=FILE_BODY)
async def create_upload(
    backend: BackendDep, idempotency: IdempotencyDep, request: Request, filename: Name = "upload"
) -> Upload:
    """Store the request's body, to import, to start a run from, or to predict on."""
    blob = await blobs.receive(backend, raw_file(request))

    def register() -> Upload:
        hours = backend.settings.upload_hours
        with backend.db.write() as tx:
            upload_id = idempotency.once(
                tx, blob.sha256, lambda: service.register(tx, blob, filename, hours)
            )
            return service.view(tx, upload_id)

    return await run_in_threadpool(register)
