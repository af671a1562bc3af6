"""A real server on a loopback port, in a thread of the test's own process."""

import threading
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import cache

import httpx
import pydantic_core
from starlette.responses import Response

from tests.support.waiting import wait_for
from towerwatch.wire.access import NewToken
from towerwatch_server import duties
from towerwatch_server.access import tokens
from towerwatch_server.app import build_app
from towerwatch_server.backend import Backend, open_backend
from towerwatch_server.serve import HttpServer, listen, url_of
from towerwatch_server.settings import ServerSettings


class Api(httpx.Client):
    """A client of /api/v1. `read` and `write` check the status and return the JSON."""

    def __init__(self, url, path="/api/v1", token=None):
        super().__init__(base_url=url + path, timeout=120, trust_env=False, verify=False)
        if token:
            self.headers["Authorization"] = f"Bearer {token}"

    def read(self, path, /, expect=200, **params):
        return checked(self.get(path, params=params or None), expect)

    def write(self, path, body=None, expect=None, method="POST", **options):
        return checked(self.request(method, path, json=body, **options), expect)

    def items(self, path, **params):
        """Every item of a list, page after page."""
        page = self.read(path, **params)
        while True:
            yield from page["items"]
            if page["next"] is None:
                return
            page = self.read(path, **params, cursor=page["next"])

    def column(self, path, field, **params):
        return [item[field] for item in self.items(path, **params)]

    def log(self, run, name, values, steps=None, **fields):
        """Add to a series of the tracked run at the path `run`. Non-finite floats will do."""
        steps = range(1, len(values) + 1) if steps is None else steps
        batch = {"series": [{"name": name, "steps": list(steps), "values": values}], **fields}
        body = pydantic_core.to_json(batch, inf_nan_mode="strings")
        return checked(self.post(f"{run}/metrics", content=body))["stored"]

    def refused(self, path, body=None, method="POST", **options):
        """The messages of a 422, by field."""
        errors = self.write(path, body, 422, method, **options)["errors"]
        return {error["field"]: error["message"] for error in errors}


def checked(reply, expect=None):
    """The JSON of a reply with the status `expect`, which by default is any success."""
    right = reply.is_success if expect is None else reply.status_code == expect
    assert right, f"{reply.request.method} {reply.url.path}: {reply.status_code} {reply.text}"
    return reply.json() if reply.content else None


@dataclass(frozen=True)
class Server:
    url: str
    backend: Backend
    api: Api

    def token(self, role="member", name=None):
        """A new token's secret. It is named after its role, by default."""
        return self.api.write("/tokens", {"name": name or role, "role": role}, 201)["token"]

    def skip(self, seconds):
        """Move the clock with no rescue pass on the way, as when the server was down."""
        self.backend.db.clock_offset += seconds

    def let_pass(self, seconds):
        """Move the clock as a server that is up sees it go, with a rescue pass now and then."""
        settings = self.backend.settings
        duties.rescue_pass(self.backend)
        while seconds > 0:
            step = min(seconds, settings.lease_seconds / 3, settings.silence_seconds / 3)
            self.skip(step)
            duties.rescue_pass(self.backend)
            seconds -= step

    def preempt(self):
        duties.preemption_pass(self.backend)

    def clean(self):
        """Reclaim all that can be: one pass finds the unused files, and a later one deletes."""
        duties.cleaning_pass(self.backend)
        self.skip(self.backend.settings.grace_seconds + 1)
        duties.cleaning_pass(self.backend)

    def stored_files(self):
        """The contents of the blob store."""
        files = (self.backend.settings.home / "blobs").glob("*/*")
        contents = []
        for file in files:
            with suppress(FileNotFoundError):  # It has just been swept.
                contents.append(file.read_bytes())
        return sorted(contents)


@contextmanager
def running_server(home, *, with_duties=True, port=0, token=None, **settings):
    """Without duties, nothing expires, is preempted or is swept until the test makes a pass.

    If tokens are required, `api` has `token`, or else that of a new admin named `root`.
    """
    with ExitStack() as stack:
        backend = stack.enter_context(open_backend(ServerSettings(home, **settings)))
        if with_duties:
            stack.enter_context(duties.running_duties(backend))
        url = stack.enter_context(listening(_with_shared_routes(HttpServer(backend)), port))
        if backend.settings.tokens_required and token is None:
            with backend.db.write() as tx:
                token = tokens.create(tx, NewToken(name="root", role="admin"), None).token
        yield Server(url, backend, stack.enter_context(Api(url, token=token)))


def _with_shared_routes(http):
    """FastAPI takes most of a second to prepare them, and they hold nothing of one server's."""
    http.config.app.routes[:] = _routes()
    return http


@cache
def _routes():
    return build_app().routes


@contextmanager
def listening(http, port=0):
    with listen("127.0.0.1", port) as listener:
        thread = threading.Thread(target=http.run, args=([listener],), daemon=True)
        thread.start()
        try:
            wait_for(lambda: http.started, "the server to start", interval=0.005)
            yield url_of(listener)
        finally:
            http.handle_exit(0, None)
            # Not for its thread, which sleeps a tenth of a second after all is closed.
            wait_for(
                lambda: listener.fileno() < 0 and not http.server_state.tasks,
                "the server to stop",
                interval=0.005,
            )


def behind_prefix(app):
    """As a proxy does: take the prefix off, and serve nothing outside it."""

    async def proxy(scope, receive, send):
        if scope["type"] == "http" and not scope["path"].startswith("/prefix/"):
            return await Response(status_code=404)(scope, receive, send)
        path = scope.get("path", "").removeprefix("/prefix")
        return await app({**scope, "path": path}, receive, send)

    return proxy
