"""Refuse a JSON body too large to hold in memory, as when a file is sent to the wrong route."""

import re

from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_MOST_MIB = 64
_UNLIMITED = re.compile(
    r"/api/v1/uploads|/api/v1/runs/[^/]+/files/|/api/worker/|/api/2\.0/mlflow-artifacts/artifacts/"
)


class BodyLimit:
    """Starlette's own limit replies in plain text, and not with a problem document."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        received = 0

        async def counting() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > _MOST_MIB << 20:
                advice = "Send smaller batches, and files to /api/v1/uploads."
                raise HTTPException(413, f"This route takes at most {_MOST_MIB} MiB. {advice}")
            return message

        path = scope.get("path", "").removeprefix(scope.get("root_path", ""))
        await self._app(scope, receive if _UNLIMITED.match(path) else counting, send)
