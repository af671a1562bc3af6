"""Serve the built dashboard, compressed."""

import gzip
import hashlib
from functools import lru_cache
from pathlib import Path

from fastapi import APIRouter, Request, Response

from towerwatch_server.errors import NotFoundError
from towerwatch_server.http.policies import DASHBOARD_POLICY

DASHBOARD = Path(__file__).parents[1] / "static"

# Not from `mimetypes`, which on some systems calls a script plain text. Browsers then refuse it.
_MEDIA_TYPES = {
    ".html": "text/html",
    ".js": "text/javascript",
    ".css": "text/css",
    ".svg": "image/svg+xml",
}

router = APIRouter(include_in_schema=False)


@router.api_route("/", methods=["GET", "HEAD"])
def get_page(request: Request) -> Response:
    response = _respond(request, DASHBOARD / "index.html", "no-cache")
    response.headers["Content-Security-Policy"] = DASHBOARD_POLICY
    return response


@router.get("/icon.svg")
def get_icon(request: Request) -> Response:
    return _respond(request, DASHBOARD / "icon.svg", "no-cache")


@router.get("/assets/{name}")
def get_asset(request: Request, name: str) -> Response:
    """An asset's name holds a hash of its content, so a browser may keep it for good."""
    path = next((path for path in DASHBOARD.glob("assets/*") if path.name == name), None)
    if path is None:
        raise NotFoundError("This build of the dashboard has no such file. Reload the page.")
    return _respond(request, path, "max-age=31536000, immutable")


def _respond(request: Request, path: Path, cache_control: str) -> Response:
    if not path.exists():
        raise NotFoundError("This checkout's dashboard has not been built. Run `make install`.")
    content = path.read_bytes()
    headers = {"Cache-Control": cache_control, "Vary": "Accept-Encoding"}
    if "gzip" in request.headers.get("accept-encoding", ""):
        content, headers["Content-Encoding"] = _compressed(content), "gzip"
    headers["ETag"] = f'"{hashlib.sha256(content).hexdigest()}"'
    if headers["ETag"] in request.headers.get("if-none-match", ""):
        return Response(status_code=304, headers=headers)
    return Response(content, headers=headers, media_type=_MEDIA_TYPES.get(path.suffix))


@lru_cache(maxsize=8)
def _compressed(content: bytes) -> bytes:
    return gzip.compress(content, mtime=0)
