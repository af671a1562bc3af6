"""Keep web pages from driving a server that trusts whoever can reach its loopback port."""

import ipaddress
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Receive, Scope, Send

from towerwatch_server.http.problems import problem


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


class LoopbackGuard:
    """Refuses a foreign Host, which DNS rebinding leaves, and a foreign Origin."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = _refusal(Headers(scope=scope)) if scope["type"] == "http" else None
        app = problem(403, refusal) if refusal else self._app
        await app(scope, receive, send)


def _refusal(headers: Headers) -> str | None:
    host, origin = headers.get("host", ""), headers.get("origin")
    try:
        name = urlsplit(f"//{host}").hostname or ""
    except ValueError:
        name = ""
    if not is_loopback(name):
        return f"This server answers only as localhost or 127.0.0.1, and was called {host!r}."
    if origin is not None and origin.partition("://")[2] != host:
        return f"A page from {origin!r} may not call this server."
    return None
