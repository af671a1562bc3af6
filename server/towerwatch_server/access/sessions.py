"""A browser keeps a session's secret and never the token, so signing out leaves it nothing."""

from fastapi import Request, Response

from towerwatch_server.access.secrets import digest, new_secret
from towerwatch_server.access.tables import sessions
from towerwatch_server.db.database import Tx

KEPT_SECONDS = 30 * 24 * 3600


def begin(tx: Tx, token_id: int) -> str:
    tx.execute(sessions.delete().where(sessions.c.expires_at < tx.now))
    secret = new_secret()
    tx.insert(sessions, sha256=digest(secret), token_id=token_id, expires_at=tx.now + KEPT_SECONDS)
    return secret


def end(tx: Tx, secret: str) -> None:
    tx.execute(sessions.delete().where(sessions.c.sha256 == digest(secret)))


def read_cookie(request: Request) -> str | None:
    return request.cookies.get(_cookie_name(request))


def write_cookie(request: Request, response: Response, secret: str | None) -> None:
    """None removes it."""
    # Behind a proxy the request's own scheme may be http, whatever the browser used.
    https = request.url.scheme == "https" or request.headers.get("origin", "").startswith("https:")
    response.set_cookie(
        _cookie_name(request),
        secret or "",
        max_age=KEPT_SECONDS if secret else 0,
        # The browser takes the folder of the address that it called, with or without a prefix.
        path=None,
        secure=https,
        httponly=True,
        samesite="strict",
    )


def _cookie_name(request: Request) -> str:
    """Browsers share cookies among a host's ports, where two servers would sign each other out."""
    port = request.headers.get("host", "").rpartition(":")[2]
    return f"towerwatch_{port}" if port.isascii() and port.isdecimal() else "towerwatch"
