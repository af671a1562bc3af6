"""The parameters that many routes take."""

from typing import Annotated

from fastapi import Depends, Header, Path, Query, Request
from starlette.convertors import PathConvertor, register_url_convertor

from towerwatch.wire.base import Name, Step, Text
from towerwatch_server.backend import Backend
from towerwatch_server.db.idempotency import Idempotency
from towerwatch_server.db.paging import PageRequest


class _WholePath(PathConvertor):
    """Starlette's own matches no path with a line break in it, and drops one at the end."""

    regex = "(?s:.*)"


register_url_convertor("path", _WholePath())

# These are async only because FastAPI would send a plain function to a thread.


async def _backend(request: Request) -> Backend:
    backend: Backend = request.app.state.backend
    return backend


async def _page(
    limit: Annotated[int, Query(ge=1, le=1000, description="The most items on a page.")] = 100,
    cursor: Annotated[str | None, Query(description="The `next` of the page before.")] = None,
) -> PageRequest:
    return PageRequest(limit, cursor or None)


async def _idempotency(
    request: Request,
    idempotency_key: Annotated[
        Name | None, Header(description="A repeat returns what the first call made.")
    ] = None,
) -> Idempotency:
    return Idempotency(request.url.path, idempotency_key)


async def _raw_body(request: Request) -> bytes:
    return await request.body()


BackendDep = Annotated[Backend, Depends(_backend)]
PageDep = Annotated[PageRequest, Depends(_page)]
IdempotencyDep = Annotated[Idempotency, Depends(_idempotency)]
RawBody = Annotated[bytes, Depends(_raw_body)]
RunRef = Annotated[Text, Path(alias="id", description="A run's id, or a unique prefix of it.")]
CheckpointRef = Annotated[Text, Path(description="A checkpoint's id, `best` or `latest`.")]
EpochQuery = Annotated[int | None, Query(ge=1, lt=2**31, description="Default: the latest.")]
FromStep = Annotated[Step, Query(description="Leave out earlier steps.")]
ToStep = Annotated[Step, Query(description="Leave out later steps.")]
InferenceRef = Annotated[Text, Path(alias="id", description="Its id, or a unique prefix of it.")]
