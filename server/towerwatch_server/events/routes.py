"""Server-sent events. An event's id lists the revision reached in each run being watched."""

import asyncio
import re
from collections.abc import AsyncIterator
from typing import Annotated, Any

import sqlalchemy as sa
from fastapi import APIRouter, Depends, Header, HTTPException, Query
from fastapi.sse import EventSourceResponse, ServerSentEvent

from towerwatch.wire.base import Text
from towerwatch_server.access.gate import StillAdmitted
from towerwatch_server.backend import Backend
from towerwatch_server.errors import InvalidError
from towerwatch_server.events.service import News, news_since
from towerwatch_server.http.connections import stream_place
from towerwatch_server.http.dependencies import BackendDep, RunRef
from towerwatch_server.http.threads import STREAMS
from towerwatch_server.runs.lookup import find_run

router = APIRouter(tags=["events"], dependencies=[Depends(stream_place)])

_POLL_SECONDS = 0.2
_ENDED: dict[int | str, dict[str, Any]] = {204: {"description": "No event will follow that id"}}

Seen = dict[int, int]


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
        seen = dict.fromkeys((find_run(tx, ref).id for ref in refs), 0)
        if last_event_id is None:
            return seen
        revisions = last_event_id.split(",")
        if len(revisions) != len(seen) or not all(
            re.fullmatch("[0-9]{1,15}", r) for r in revisions
        ):
            raise InvalidError.field("Last-Event-ID", "this is not an id from this stream")
        seen = dict(zip(seen, map(int, revisions), strict=True))
        if news_since(tx, seen).ended:
            raise HTTPException(204)  # the one reply after which a browser stops reconnecting
    return seen


def _one_run(backend: BackendDep, ref: RunRef, last_event_id: LastEventId) -> Seen:
    return _many_runs(backend, [ref], last_event_id)


@router.get("/runs/{id}/events", response_class=EventSourceResponse, responses=_ENDED)
async def stream_run_events(
    backend: BackendDep, admitted: StillAdmitted, seen: Annotated[Seen, Depends(_one_run)]
) -> AsyncIterator[ServerSentEvent]:
    """The run's events from the start, or after `Last-Event-ID`, until the run has ended."""
    async for event in _follow(backend, admitted, seen):
        yield event


@router.get("/events", response_class=EventSourceResponse, responses=_ENDED)
async def stream_events(
    backend: BackendDep, admitted: StillAdmitted, seen: Annotated[Seen, Depends(_many_runs)]
) -> AsyncIterator[ServerSentEvent]:
    """The same for several runs in one stream, until all have ended."""
    async for event in _follow(backend, admitted, seen):
        yield event


async def _follow(
    backend: Backend, admitted: StillAdmitted, seen: Seen
) -> AsyncIterator[ServerSentEvent]:
    def poll() -> News:
        with backend.db.read() as tx:
            return news_since(tx, seen)

    while not backend.closing.is_set() and await admitted():
        try:
            news = await STREAMS.run(poll)
        except (sa.exc.OperationalError, sa.exc.TimeoutError):
            return  # The viewer comes back with its last id, maybe to a server that fares better.
        if news.ended:
            return
        for event in news.events:
            seen[event.run_id] = event.revision
            event_id = ",".join(map(str, seen.values()))
            yield ServerSentEvent(event=event.name, raw_data=event.data, id=event_id)
        if not news.events:
            await asyncio.sleep(_POLL_SECONDS)
