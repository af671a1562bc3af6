"""Listen on a port and serve until told to stop."""

import errno
import ipaddress
import socket
from collections.abc import Callable
from functools import partial
from types import FrameType
from typing import Any

import uvicorn

from towerwatch_server.access import tokens
from towerwatch_server.app import create_app
from towerwatch_server.backend import Backend, open_backend
from towerwatch_server.duties import running_duties
from towerwatch_server.errors import StartupError
from towerwatch_server.http.connections import ACCEPTED_AT_ONCE, Connection
from towerwatch_server.settings import ServerSettings

_BACKLOG = 2048


class HttpServer(uvicorn.Server):
    def __init__(self, backend: Backend) -> None:
        app = create_app(backend)
        protocol: Any = partial(Connection, most=app.state.capacity.connections)
        config = uvicorn.Config(
            app,
            http=protocol,
            backlog=ACCEPTED_AT_ONCE,
            root_path=backend.settings.root_path.rstrip("/"),
            forwarded_allow_ips=list(backend.settings.trusted_proxies),
            server_header=False,
            log_config=None,
            log_level="warning",
            access_log=False,
            timeout_graceful_shutdown=5,
            timeout_keep_alive=75,
        )
        super().__init__(config)
        self._backend = backend

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        # asyncio has one number for how many it accepts at once and how many may wait for that.
        for listener in sockets or []:
            listener.listen(_BACKLOG)

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:  # noqa: ARG002
        """Unlike uvicorn's own, this ends streams at once and does not raise the signal again."""
        self._backend.closing.set()
        self.should_exit = True


def serve(
    settings: ServerSettings,
    on_first_token: Callable[[str], None],
    on_ready: Callable[[str], None],
) -> None:
    """`on_ready` gets the server's URL, once requests to it will be answered."""
    with listen(settings.host, settings.port) as listener, open_backend(settings) as backend:
        server = HttpServer(backend)
        if settings.tokens_required:
            with backend.db.write() as tx:
                if first := tokens.create_first(tx):
                    on_first_token(first.token)  # Before the commit, or it might never be shown.
        with running_duties(backend):
            on_ready(url_of(listener))
            server.run([listener])


def listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server(
            (host, port),
            family=family,
            backlog=_BACKLOG,
            dualstack_ipv6=host == "::" and socket.has_dualstack_ipv6(),
        )
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise StartupError(f"Port {port} is in use. Choose another with --port.") from error
        raise StartupError(f"Cannot listen on {host}, port {port}: {error.strerror}.") from error
    # Accepted sockets inherit this. Without it, each small reply waits 40 ms for an ACK.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    # Or a laptop that sleeps in mid-upload would hold its connection's place for ever.
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
    return listener


def url_of(listener: socket.socket) -> str:
    """As this machine reaches it."""
    host, port = listener.getsockname()[:2]
    if ipaddress.ip_address(host).is_unspecified:
        host = "::1" if ":" in host else "127.0.0.1"
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
