"""Listing, sending, fetching and deleting artifacts. Files stream in both directions."""

from typing import Annotated

from fastapi import Query, Request, Response
from starlette.concurrency import run_in_threadpool

from towerwatch.wire.base import Text
from towerwatch_server.blobs.service import receive
from towerwatch_server.db.database import Row
from towerwatch_server.http.dependencies import BackendDep
from towerwatch_server.http.downloads import respond
from towerwatch_server.http.file_bodies import file_body
from towerwatch_server.mlflow import artifacts, lookup, messages, run_views
from towerwatch_server.mlflow.artifacts import Place
from towerwatch_server.mlflow.protocol import failure, new_router, reply

router = new_router("/api/2.0")


@router.get("/mlflow/artifacts/list")
def list_run_artifacts(
    backend: BackendDep, query: Annotated[messages.ArtifactQuery, Query()]
) -> Response:
    with backend.db.read() as tx:
        run = lookup.find(tx, query.run_id)
        files = artifacts.entries(backend, tx, Place.within(run.uid, query.path), whole_paths=True)
    return reply(root_uri=run_views.artifact_uri(run), files=files)


@router.get("/mlflow-artifacts/artifacts")
def list_artifacts(backend: BackendDep, path: Text = "") -> Response:
    with backend.db.read() as tx:
        return reply(files=artifacts.entries(backend, tx, Place.parse(path), whole_paths=False))


@router.get("/mlflow-artifacts/artifacts/{path:path}")
def download_artifact(backend: BackendDep, request: Request, path: Text) -> Response:
    place = Place.parse(path)
    with backend.db.read() as tx:
        file = artifacts.download(backend, tx, place)
    # Always as an attachment, and under no type that a browser would run.
    return respond(request, file, "application/octet-stream", place.path.rpartition("/")[2])


@router.put("/mlflow-artifacts/artifacts/{path:path}")
async def upload_artifact(backend: BackendDep, request: Request, path: Text) -> Response:
    place = Place.parse(path)

    def check() -> None:
        with backend.db.read() as tx:
            artifacts.check_upload(tx, place)

    def register(blob: Row) -> None:
        with backend.db.write() as tx:
            artifacts.folder_to_change(tx, place).put(tx, place.path, blob.id)

    await run_in_threadpool(check)
    await run_in_threadpool(register, await receive(backend, file_body(request)))
    return reply()


@router.post("/mlflow-artifacts/mpu/create/{path:path}")
async def decline_upload_in_parts() -> Response:
    """At these very words, a client that is set to upload in parts sends the file whole."""
    message = "Multipart upload is not supported for the current artifact repository"
    return failure(404, "ENDPOINT_NOT_FOUND", message)


@router.delete("/mlflow-artifacts/artifacts/{path:path}")
def delete_artifacts(backend: BackendDep, path: Text) -> Response:
    """A file, or a folder with all that is in it."""
    place = Place.parse(path)
    with backend.db.write() as tx:
        artifacts.folder_to_change(tx, place).remove(tx, place.path)
    return reply()
