"""Hold each request to its route's rule, before any of its body is read."""

from collections.abc import Sequence

from fastapi import Request
from fastapi.routing import iter_route_contexts
from starlette.routing import BaseRoute, Match
from starlette.types import ASGIApp, Receive, Scope, Send

from towerwatch.wire.access import Role
from towerwatch_server.access.gate import Gate
from towerwatch_server.access.rules import RULES
from towerwatch_server.errors import ForbiddenError, RefusalError, UnauthorizedError
from towerwatch_server.http.refusals import refusal

_NO_TOKEN = (
    "This server requires a token. Set TOWERWATCH_TOKEN (for MLflow, MLFLOW_TRACKING_TOKEN), "
    "or send the header `Authorization: Bearer TOKEN`."
)


class Enforcement:
    def __init__(self, app: ASGIApp, routes: Sequence[BaseRoute]) -> None:
        self._app = app
        self._routes = list(iter_route_contexts(routes))

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        app = self._app
        if scope["type"] == "http":
            try:
                await self._admit(Request(scope))
            except RefusalError as error:
                app = refusal(scope, error)
        await app(scope, receive, send)

    async def _admit(self, request: Request) -> None:
        gate: Gate = request.app.state.gate
        # Whoever has a token may learn that there is no such route.
        roles: frozenset[Role] | None = None
        if path := self._path_of(request.scope):
            route = "GET" if request.method == "HEAD" else request.method, path
            request.state.route = route
            if route not in RULES:
                raise ForbiddenError(f"No rule says who may call {' '.join(route)}, so no one may.")
            if (roles := RULES[route]) is None:
                return
        if (caller := await gate.caller_of(request)) is None:
            raise UnauthorizedError(_NO_TOKEN)
        request.state.caller = caller
        if roles is not None and caller.role not in roles:
            needed = " or ".join(sorted(roles, reverse=True))
            raise ForbiddenError(
                f"This needs the role {needed}, and the token {caller.name} has {caller.role}."
            )

    def _path_of(self, scope: Scope) -> str | None:
        """Asks the router's own routes, in its order, so that the two cannot disagree."""
        found = (route for route in self._routes if route.matches(scope)[0] is Match.FULL)
        return next((route.path for route in found), None)
