"""Log who changed what, and what failed. Reads and the routine of runs are for debugging only."""

import logging
import re
import time
from collections import Counter
from collections.abc import Mapping

from starlette.types import Scope

from towerwatch_server.access.rules import RULES, Route

log = logging.getLogger(__name__)

FAILURES_A_MINUTE = 10
"""Of one route and status. An outage, or a script with a revoked token, fails without end."""
_LONGEST = 500
_REPORTING = re.compile(
    r"\w+ /api/worker/.*"
    r"|POST .*/(metrics|heartbeat|log-[a-z]+|set-tag|outputs|params|mpu/.*)"
    r"|PUT .*"
)
_CHANGES = {
    route
    for route, roles in RULES.items()
    if route[0] != "GET" and "viewer" not in (roles or ())
    if not _REPORTING.fullmatch(" ".join(route))
}
"""A new route that writes is logged, unless it is listed as one that runs report to."""


class RequestLog:
    """For the event loop's thread."""

    def __init__(self) -> None:
        self._minute_began = time.monotonic()
        self._logged: Counter[tuple[Route | None, int]] = Counter()
        self._omitted: Counter[tuple[Route | None, int]] = Counter()

    def replied(
        self,
        scope: Scope,
        status: int,
        seconds: float,
        facts: Mapping[str, object],
        failure: Exception | None,
    ) -> None:
        route = scope.get("state", {}).get("route")
        level = _level(route, status)
        # A 500 sends its reader to the log, so each must be there.
        if status >= 400 and status != 500 and not self._has_room(route, status):
            level = logging.DEBUG
        if not log.isEnabledFor(level):
            return
        fields = {"status": status, "ms": round(seconds * 1000, 1), **_sender(scope), **facts}
        if status < 400 and route in _CHANGES:  # such as `purge=true`
            fields["query"] = scope["query_string"].decode(errors="replace") or None
        if level > logging.DEBUG:
            fields["omitted"] = self._omitted.pop((route, status), None)
        _write(level, _title(scope), fields, failure)

    def broke_off(self, scope: Scope, failure: Exception) -> None:
        _write(logging.ERROR, f"The reply to {_title(scope)} broke off.", _sender(scope), failure)

    def _has_room(self, route: Route | None, status: int) -> bool:
        if time.monotonic() > self._minute_began + 60:
            self._minute_began = time.monotonic()
            self._logged.clear()
        room = self._logged[route, status] < FAILURES_A_MINUTE
        (self._logged if room else self._omitted)[route, status] += 1
        return room


def _level(route: Route | None, status: int) -> int:
    if status >= 500:
        return logging.ERROR
    if status in (401, 403, 429):
        return logging.WARNING
    return logging.INFO if status >= 400 or route in _CHANGES else logging.DEBUG


def _title(scope: Scope) -> str:
    return f"{scope['method']} {scope['path'][:_LONGEST]}"


def _sender(scope: Scope) -> dict[str, object]:
    state = scope.get("state", {})
    route, caller, client = state.get("route"), state.get("caller"), scope.get("client")
    return {"route": route and route[1], "by": caller and caller.name, "from": client and client[0]}


def _write(level: int, title: str, fields: Mapping[str, object], failure: Exception | None) -> None:
    short = {
        name: value[:_LONGEST] if isinstance(value, str) else value
        for name, value in fields.items()
        if value is not None
    }
    log.log(level, "%s", title, exc_info=failure, extra={"fields": short})
