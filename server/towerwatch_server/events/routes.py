"""Server-sent events. An event's id lists the revision reached in each run being watched."""

import re
import time
from collections.abc import AsyncIterator, Iterator
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Header, HTTPException, Query, Request
from fastapi.responses import StreamingResponse
from fastapi.sse import KEEPALIVE_COMMENT, format_sse_event

from towerwatch.wire.base import Text
from towerwatch_server.access.gate import StillAdmitted
from towerwatch_server.backend import Backend
from towerwatch_server.errors import InvalidError
from towerwatch_server.events.poller import Poller, Viewer
from towerwatch_server.events.service import Published, Seen, news_since
from towerwatch_server.http.connections import stream_place
from towerwatch_server.http.dependencies import BackendDep, RunRef
from towerwatch_server.runs.lookup import find_runs

router = APIRouter(tags=["events"], dependencies=[Depends(stream_place)])

_PING_SECONDS = 15
_BYTES_AT_ONCE = 1 << 16
_UNBUFFERED = {"Cache-Control": "no-cache", "X-Accel-Buffering": "no"}
_ENDED: dict[int | str, dict[str, Any]] = {204: {"description": "No event will follow that id"}}


class _EventStream(StreamingResponse):
    """FastAPI's own takes several turns of the event loop, and a write, for every event."""

    media_type = "text/event-stream"


async def _last_event_id(
    last_event_id: Annotated[
        str | None, Header(description="Go on after the event with this id.")
    ] = None,
    after: Annotated[
        str | None, Query(description="`Last-Event-ID`, for clients with no headers.")
    ] = None,
) -> str | None:
    return last_event_id or after


LastEventId = Annotated[str | None, Depends(_last_event_id)]


def _many_runs(
    backend: BackendDep,
    runs: Annotated[list[Text], Query(description="Run ids, separated by commas.")],
    last_event_id: LastEventId,
) -> Seen:
    refs = [ref for part in runs for ref in part.split(",")]
    with backend.db.read() as tx:
        seen = dict.fromkeys((run.id for run in find_runs(tx, refs)), 0)
        if last_event_id is None:
            return seen
        revisions = last_event_id.split(",")
        if len(revisions) != len(seen) or not all(
            re.fullmatch("[0-9]{1,15}", r) for r in revisions
        ):
            raise InvalidError.field("Last-Event-ID", "this is not an id from this stream")
        seen = dict(zip(seen, map(int, revisions), strict=True))
        if news_since(tx, [seen])[0].ended:
            raise HTTPException(204)  # the one reply after which a browser stops reconnecting
    return seen


def _one_run(backend: BackendDep, ref: RunRef, last_event_id: LastEventId) -> Seen:
    return _many_runs(backend, [ref], last_event_id)


@router.get("/runs/{id}/events", response_class=_EventStream, responses=_ENDED)
async def stream_run_events(
    request: Request, admitted: StillAdmitted, seen: Annotated[Seen, Depends(_one_run)]
) -> _EventStream:
    """The run's events from the start, or after `Last-Event-ID`, until the run has ended."""
    return await stream_events(request, admitted, seen)


@router.get("/events", response_class=_EventStream, responses=_ENDED)
async def stream_events(
    request: Request, admitted: StillAdmitted, seen: Annotated[Seen, Depends(_many_runs)]
) -> _EventStream:
    """The same for several runs in one stream, until all have ended."""
    state = request.app.state
    stream = _follow(state.backend, state.poller, admitted, seen)
    return _EventStream(stream, headers=_UNBUFFERED)


async def _follow(
    backend: Backend, poller: Poller, admitted: StillAdmitted, seen: Seen
) -> AsyncIterator[bytes]:
    """If the database is away it ends, and the viewer comes back, maybe to another server."""
    viewer = Viewer(seen)
    news, spoke_at = await poller.now(viewer), time.monotonic()
    while news and not news.ended and not backend.closing.is_set() and await admitted():
        if news.events or time.monotonic() > spoke_at + _PING_SECONDS:
            for text in _written(news.events, seen) if news.events else [KEEPALIVE_COMMENT]:
                yield text
            spoke_at = time.monotonic()
        news = await (poller.now(viewer) if news.hurry else poller.at_next_poll(viewer))


def _written(events: list[Published], seen: Seen) -> Iterator[bytes]:
    """Several to a piece. They are noted as seen."""
    revisions = {run_id: str(revision) for run_id, revision in seen.items()}
    piece = bytearray()
    for event in events:
        if len(piece) >= _BYTES_AT_ONCE:
            yield bytes(piece)
            piece.clear()
        seen[event.run_id], revisions[event.run_id] = event.revision, str(event.revision)
        event_id = ",".join(revisions.values())
        piece += format_sse_event(event=event.name, data_str=event.data, id=event_id)
    yield bytes(piece)
