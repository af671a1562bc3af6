"""While the disk is full, take only the requests that read, delete, stop or keep alive."""

import re

from starlette.types import ASGIApp, Receive, Scope, Send

from towerwatch_server.disk import Disk
from towerwatch_server.errors import DiskFullError
from towerwatch_server.http.refusals import refusal
from towerwatch_server.http.threads import DISK

_STORING_LITTLE = re.compile(
    r"""
      (GET|HEAD|DELETE)\ .*
    | POST\ .*/(heartbeat|claim|check-out|leave|cancel|pause|search|delete)
    | POST\ /api/v1/(session|series/query|series/names)
    | PATCH\ /api/v1/runs/[^/]+/checkpoints/[^/]+  # A pin keeps its run from being purged.
    """,
    re.VERBOSE | re.DOTALL,
)


class FullDisk:
    def __init__(self, app: ASGIApp, disk: Disk) -> None:
        self._app, self._disk = app, disk

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        app = self._app
        # A deletion asks too, since that is what gives up the reserve.
        if scope["type"] == "http" and scope["method"] != "GET" and await self._is_full():
            path = scope["path"].removeprefix(scope["root_path"])
            if not _STORING_LITTLE.fullmatch(f"{scope['method']} {path}"):
                app = refusal(scope, DiskFullError())
        await app(scope, receive, send)

    async def _is_full(self) -> bool:
        return not self._disk.is_far_from_full and await DISK.run(self._disk.is_full)
