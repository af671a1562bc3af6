"""Replies and errors in the form that MLflow's clients read."""

from collections.abc import Callable, Coroutine, Mapping
from typing import Any

import pydantic_core
from fastapi import APIRouter, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.routing import APIRoute
from starlette.exceptions import HTTPException

from towerwatch.wire.base import made_storable
from towerwatch_server.errors import ConflictError, NotFoundError, RefusalError
from towerwatch_server.http.problems import as_invalid
from towerwatch_server.monitoring.current import note

PREFIXES = ("/api/2.0", "/api/3.0", "/ajax-api")

_CODES = {
    401: "UNAUTHENTICATED",
    403: "PERMISSION_DENIED",
    416: "INVALID_PARAMETER_VALUE",
    429: "REQUEST_LIMIT_EXCEEDED",
    503: "TEMPORARILY_UNAVAILABLE",
}

Entity = dict[str, Any]
"""A message of the protocol, as JSON."""


class AlreadyExistsError(ConflictError):
    """Clients that race to create an experiment look for its code."""


def new_router(prefix: str) -> APIRouter:
    return APIRouter(prefix=prefix, route_class=_Route)


def reply(**fields: object) -> Response:
    """Always a 200: the client raises on any other success."""
    return _json(200, entity(**fields))


def failure(status: int, code: str, message: str) -> Response:
    note(detail=message)
    return _json(status, {"error_code": code, "message": made_storable(message)})


def entity(**fields: object) -> Entity:
    """A field with no value is left out."""
    return {name: value for name, value in fields.items() if value is not None}


def pairs(values: Mapping[str, str]) -> list[Entity]:
    return [{"key": key, "value": value} for key, value in values.items()]


def milliseconds(seconds: float | None) -> int | None:
    return None if seconds is None else round(seconds * 1000)


def lifecycle_stage(deleted_at: float | None) -> str:
    return "active" if deleted_at is None else "deleted"


def as_json(value: object) -> bytes:
    return pydantic_core.to_json(value, inf_nan_mode="strings")


def _json(status: int, body: Entity) -> Response:
    return Response(as_json(body), status, media_type="application/json")


class _Route(APIRoute):
    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def translating(request: Request) -> Response:
            try:
                return await handle(request)
            except RequestValidationError as error:
                return refusal(as_invalid(request, error))
            except HTTPException as error:  # a body that is too large, or is not text
                return refusal(RefusalError(error.detail))
            except RefusalError as error:
                return refusal(error)

        return translating


def refusal(error: RefusalError) -> Response:
    if isinstance(error, NotFoundError):
        return failure(404, "RESOURCE_DOES_NOT_EXIST", str(error))
    if isinstance(error, AlreadyExistsError):
        return failure(400, "RESOURCE_ALREADY_EXISTS", str(error))
    if error.status < 500 and error.status not in _CODES:
        return failure(400, "INVALID_PARAMETER_VALUE", str(error))
    response = failure(error.status, _CODES.get(error.status, "INTERNAL_ERROR"), str(error))
    response.headers.update(error.headers)
    return response
