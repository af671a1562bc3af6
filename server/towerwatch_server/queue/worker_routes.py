"""The routes under /api/worker."""

import asyncio
import time
from typing import Annotated

from fastapi import APIRouter, Depends, Header, Path, Request, Response
from starlette.concurrency import run_in_threadpool

from towerwatch import __version__
from towerwatch.wire.base import MAX_STEP, Text
from towerwatch.wire.protocol import (
    ATTEMPT_TOKEN_HEADER,
    PROTOCOL,
    PROTOCOL_HEADER,
    Assignment,
    Claim,
    Delivery,
    Departure,
    Heartbeat,
    HeartbeatReply,
    Receipt,
)
from towerwatch.wire.reports import Outcome
from towerwatch_server.access.gate import StillAdmitted
from towerwatch_server.blobs import service as blobs
from towerwatch_server.blobs.reading import as_download
from towerwatch_server.errors import NotFoundError, RefusalError
from towerwatch_server.http.dependencies import BackendDep, RawBody
from towerwatch_server.http.downloads import respond
from towerwatch_server.http.file_bodies import file_body
from towerwatch_server.http.threads import CLAIMS, HEARTBEATS
from towerwatch_server.http.validation import parse_body
from towerwatch_server.job_kinds import KINDS
from towerwatch_server.queue import claims, deliveries, inputs, leases

router = APIRouter(include_in_schema=False)

AttemptId = Annotated[int, Path(ge=0, le=MAX_STEP)]
Token = Annotated[str, Header(alias=ATTEMPT_TOKEN_HEADER)]

_POLL_SECONDS = 0.2


async def _same_protocol(theirs: Annotated[int, Header(alias=PROTOCOL_HEADER)]) -> None:
    if theirs != PROTOCOL:
        raise RefusalError(
            f"This worker speaks protocol {theirs} and the server {PROTOCOL}. "
            f"Install Towerwatch {__version__} on the worker, as on the server."
        )


@router.post("/claim", dependencies=[Depends(_same_protocol)])
async def claim_job(
    backend: BackendDep, admitted: StillAdmitted, request: Request, body: RawBody
) -> Assignment | None:
    claim = parse_body(Claim, body)
    if not await CLAIMS.run(claims.check_in, backend, KINDS, claim):
        return None
    deadline, looked = time.monotonic() + claim.wait_seconds, None
    while not backend.closing.is_set() and not await request.is_disconnected() and await admitted():
        if (stamp := backend.db.changes.stamp("queue")) != looked:
            looked = stamp
            assignment = await CLAIMS.run(claims.try_claim, backend, KINDS, claim.worker.id)
            if assignment is not None:
                return assignment
        if time.monotonic() >= deadline:
            break
        await asyncio.sleep(_POLL_SECONDS)
    return None


@router.post("/check-out", status_code=204)
def check_out(backend: BackendDep, departure: Departure) -> None:
    """The id is not in the path, which is logged."""
    claims.check_out(backend, KINDS, departure.worker_id, for_good=departure.for_good)


@router.post("/attempts/{attempt}/heartbeat")
async def heartbeat(
    backend: BackendDep, attempt: AttemptId, token: Token, beat: Heartbeat
) -> HeartbeatReply:
    def renew() -> HeartbeatReply:
        kept = beat.model_copy(update={"system": {}}) if backend.disk.is_full() else beat
        with backend.db.write() as tx:
            lease = leases.hold(tx, attempt, token, or_partner=True)
            return leases.renew(tx, KINDS, lease, kept, backend.settings.lease_seconds)

    return await HEARTBEATS.run(renew)


@router.post("/attempts/{attempt}/reports")
def deliver(backend: BackendDep, attempt: AttemptId, token: Token, body: RawBody) -> Receipt:
    delivery = parse_body(Delivery, body)
    with backend.db.write() as tx:
        lease = leases.hold(tx, attempt, token)
        return deliveries.accept(tx, KINDS, lease, delivery, backend.settings.max_attempts)


@router.post("/attempts/{attempt}/leave", status_code=204)
def leave(backend: BackendDep, attempt: AttemptId, token: Token, outcome: Outcome) -> None:
    """A partner's one report."""
    with backend.db.write() as tx:
        deliveries.accept_departure(tx, leases.hold(tx, attempt, token, or_partner=True), outcome)


@router.put("/attempts/{attempt}/blobs/{sha256}", status_code=204)
async def upload_blob(
    backend: BackendDep, request: Request, attempt: AttemptId, token: Token, sha256: Text
) -> None:
    def verify() -> None:
        with backend.db.read() as tx:
            leases.verify(tx, attempt, token)

    def keep() -> None:
        with backend.db.write() as tx:
            deliveries.keep_blob(tx, leases.hold(tx, attempt, token), blob, sha256)

    await run_in_threadpool(verify)
    blob = await blobs.receive(backend, file_body(request))
    await run_in_threadpool(keep)


@router.get("/attempts/{attempt}/blobs/{sha256}")
def download_blob(
    backend: BackendDep, request: Request, attempt: AttemptId, token: Token, sha256: Text
) -> Response:
    with backend.db.read() as tx:
        leases.verify(tx, attempt, token, or_partner=True)
        inputs.require(tx, attempt, sha256)
        blob = blobs.find_by_content(tx, sha256)
    if blob is None:
        raise NotFoundError(f"The server holds no file with the SHA-256 {sha256}.")
    return respond(request, as_download(backend, blob), "application/octet-stream", sha256)
