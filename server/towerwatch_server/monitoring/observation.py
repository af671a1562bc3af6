"""Give each request an id, count it, log it, and answer for it if its route breaks."""

import re
import secrets
import time

from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from towerwatch_server.http.problems import problem
from towerwatch_server.monitoring.current import Served, served
from towerwatch_server.monitoring.figures import Figures
from towerwatch_server.monitoring.request_log import RequestLog

_HEADER = "x-request-id"
_SANE_ID = re.compile(r"[A-Za-z0-9._:=/+-]{1,128}")


class Observation:
    def __init__(self, app: ASGIApp, figures: Figures) -> None:
        self._app, self._figures, self._log = app, figures, RequestLog()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        given = Headers(scope=scope).get(_HEADER, "")
        request = Served(given if _SANE_ID.fullmatch(given) else secrets.token_hex(8))
        began, status = time.perf_counter(), 0
        failure: Exception | None = None

        async def observed(message: Message) -> None:
            """All is noted as the reply begins, since a stream or a download may last for hours."""
            nonlocal status
            if message["type"] == "http.response.start":
                status, seconds = message["status"], time.perf_counter() - began
                MutableHeaders(scope=message).append(_HEADER, request.id)
                route = scope.get("state", {}).get("route")
                self._figures.count(route, status, seconds, request.points)
                self._log.replied(scope, status, seconds, request.facts, failure)
            await send(message)

        outer = served.set(request)
        try:
            await self._app(scope, receive, observed)
        except Exception as error:  # noqa: BLE001 - the edge of the request
            if status:  # Uvicorn closes the connection of a reply that is left unfinished.
                return self._log.broke_off(scope, error)
            failure = error
            detail = f"The server failed on this request. Its log has the cause under {request.id}."
            await problem(500, detail)(scope, receive, observed)
        finally:
            served.reset(outer)
        return None
