"""The one place where errors become RFC 9457 problem documents."""

import errno
from collections.abc import Mapping
from http import HTTPStatus

import sqlalchemy as sa
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from towerwatch.formats.versions import FormatError
from towerwatch.wire.base import FieldError, Problem, made_storable
from towerwatch_server.errors import DiskFullError, InvalidError, RefusalError
from towerwatch_server.http.validation import field_errors
from towerwatch_server.monitoring.current import note, request_id

MEDIA_TYPE = "application/problem+json"


def problem(
    status: int,
    detail: str,
    errors: list[FieldError] | None = None,
    headers: Mapping[str, str] | None = None,
) -> Response:
    note(detail=detail)
    document = Problem(
        title=HTTPStatus(status).phrase,
        status=status,
        detail=made_storable(detail),
        errors=errors,
        request_id=request_id() if status >= 500 else None,
    )
    return Response(document.model_dump_json(exclude_none=True), status, headers, MEDIA_TYPE)


def install_handlers(app: FastAPI) -> None:
    app.exception_handler(RefusalError)(_refusal)
    app.exception_handler(RequestValidationError)(_invalid_request)
    app.exception_handler(HTTPException)(_routing)
    app.exception_handler(ClientDisconnect)(_disconnected)
    app.exception_handler(sa.exc.OperationalError)(_database)
    app.exception_handler(sa.exc.TimeoutError)(_database)
    app.exception_handler(OSError)(_file_system)
    app.exception_handler(FormatError)(_unreadable)


async def _refusal(_: Request, error: RefusalError) -> Response:
    return problem(error.status, str(error), error.errors, error.headers)


async def _invalid_request(request: Request, error: RequestValidationError) -> Response:
    return await _refusal(request, as_invalid(request, error))


def as_invalid(request: Request, error: RequestValidationError) -> InvalidError:
    first = error.errors()[0]
    if first["type"] == "json_invalid":
        message = f"this is not JSON: {first['ctx']['error']} at character {first['loc'][1]}"
        invalid = InvalidError.field("body", message)
    elif isinstance(error.body, bytes):
        message = "send JSON with the header `Content-Type: application/json`"
        invalid = InvalidError.field("body", message)
    else:
        body = request.scope["route"].body_field
        errors = [{**item, "loc": item["loc"][1:]} for item in error.errors()]
        invalid = InvalidError(field_errors(errors, body and body.field_info.annotation))
    return invalid


async def _routing(request: Request, error: HTTPException) -> Response:
    if error.status_code == HTTPStatus.NO_CONTENT:
        return Response(status_code=error.status_code)
    detail = str(error.detail)
    if error.status_code in (HTTPStatus.NOT_FOUND, HTTPStatus.METHOD_NOT_ALLOWED):
        route = f"{request.method} {request.url.path}"
        listing = f"{request.scope.get('root_path', '')}/api/v1/openapi.json"
        detail = f"There is no route {route}. The routes are listed in {listing}."
    return problem(error.status_code, detail, headers=error.headers)


async def _unreadable(_: Request, error: FormatError) -> Response:
    return problem(500, f"The server cannot read what it has stored: {error}.")


async def _disconnected(_: Request, __: ClientDisconnect) -> Response:
    return problem(400, "The connection closed before the whole request arrived.")


async def _database(_: Request, error: sa.exc.SQLAlchemyError) -> Response:
    cause = getattr(error, "orig", error)
    note(cause=str(cause))
    codes = (getattr(cause, "sqlite_errorname", None), getattr(cause, "sqlstate", None))
    if codes[0] == "SQLITE_FULL" or codes[1] == "53100":
        return problem(507, str(DiskFullError()))
    return problem(503, "The database cannot be reached. Try again.", headers={"Retry-After": "1"})


async def _file_system(_: Request, error: OSError) -> Response:
    if error.errno not in (errno.ENOSPC, errno.EDQUOT):
        raise error
    note(cause=str(error))
    return problem(507, str(DiskFullError()))
