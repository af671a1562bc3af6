"""Keep other sites' pages from driving the server through the browser of someone who may."""

import ipaddress
import socket
from functools import lru_cache
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Receive, Scope, Send

from towerwatch.connection import is_loopback
from towerwatch_server.errors import ForbiddenError
from towerwatch_server.http.refusals import refusal
from towerwatch_server.settings import ServerSettings


class Guard:
    """Refuses a foreign Host, which DNS rebinding leaves, and a foreign Origin."""

    def __init__(self, app: ASGIApp, settings: ServerSettings) -> None:
        self._app, self._shared = app, settings.tokens_required
        machine = socket.gethostname()
        short = machine.partition(".")[0]
        self._allowed = set(map(_name_in, settings.allowed_hosts))
        self._own = set(map(_name_in, (settings.host, machine, short, f"{short}.local"))) - {""}
        self._knows = lru_cache(16)(lambda host: self._answers_as(_name_in(host)))

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        reason = self._objection(Headers(scope=scope)) if scope["type"] == "http" else None
        app = refusal(scope, ForbiddenError(reason)) if reason else self._app
        await app(scope, receive, send)

    def _objection(self, headers: Headers) -> str | None:
        host, origin = headers.get("host", ""), headers.get("origin")
        if not self._knows(host):
            return (
                f"This server was called {host!r}, a name it does not know. "
                "If that is right, start it with --allowed-host."
            )
        if origin is None or (site := origin.partition("://")[2]) == host:
            return None
        # A proxy may have changed Host, or dropped its port. Browsers vouch only over HTTPS.
        if _name_in(site) in self._allowed and headers.get("sec-fetch-site") == "same-origin":
            return None
        return (
            f"A page from {origin!r} may not call this server, which was called {host!r}. "
            "A proxy in between must pass the Host header on as it is."
        )

    def _answers_as(self, name: str) -> bool:
        if is_loopback(name):
            return True
        return self._shared and (name in self._allowed or name in self._own or _is_address(name))


def _name_in(host: str) -> str:
    try:
        return (urlsplit(f"//{host}").hostname or "").removesuffix(".")
    except ValueError:
        return ""


def _is_address(name: str) -> bool:
    """No DNS is involved in reaching one."""
    try:
        ipaddress.ip_address(name)
    except ValueError:
        return False
    return True
