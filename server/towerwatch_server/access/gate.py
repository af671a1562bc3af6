"""Tell whose a token or a session is, with few reads of the database."""

import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from typing import Annotated

import sqlalchemy as sa
from fastapi import Depends, Request

from towerwatch_server.access import sessions, tables
from towerwatch_server.access.callers import Caller, trusted_caller
from towerwatch_server.access.failures import Failures
from towerwatch_server.access.secrets import digest
from towerwatch_server.access.tables import IN_FORCE, tokens
from towerwatch_server.backend import Backend
from towerwatch_server.db.database import Select, Tx
from towerwatch_server.errors import RefusalError, TryAgainError, UnauthorizedError
from towerwatch_server.http.threads import TOKENS

TRUSTED_SECONDS = 2.0
"""How long it takes for a revocation elsewhere to be noticed here."""
_NOTED_SECONDS = 3600


class Gate:
    def __init__(self, backend: Backend) -> None:
        self._db, self._settings = backend.db, backend.settings
        self._failures = Failures(backend.settings.limits)
        self._given = {
            digest(given.secret): Caller(given.name, given.role)
            for given in backend.settings.given_tokens
        }
        self._known: dict[tuple[object, str], tuple[Caller, float]] = {}
        self._changed_at = 0.0

    async def caller_of(self, request: Request) -> Caller | None:
        """None if it has no token and no session in force. A wrong token raises."""
        if not self._settings.tokens_required:
            return trusted_caller(request)
        scheme, _, secret = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer":
            return await self.owner_of(secret.strip(), request)
        cookie = sessions.read_cookie(request)
        return await self._find(_of_session, digest(cookie)) if cookie else None

    async def owner_of(self, token: str, request: Request) -> Caller:
        sha256, address = digest(token), request.client.host if request.client else ""
        if caller := self._given.get(sha256):
            return caller
        # Workers and scripts that are at work go on, whoever guesses from their address.
        if (_of_token, sha256) not in self._known:
            self._failures.check(address, self._now)
        if caller := await self._find(_of_token, sha256):
            return caller
        self._failures.note(address, sha256, self._now)
        raise UnauthorizedError("This token is wrong, or has been revoked. Ask an admin for one.")

    async def admits(self, request: Request) -> bool:
        """For a stream or a long poll, which may outlast its token."""
        with suppress(RefusalError):
            return await self.caller_of(request) is not None
        return False

    def doubt_all(self) -> None:
        """Call it after a revocation, which then counts at once on this server."""
        self._changed_at = self._now

    @property
    def _now(self) -> float:
        return time.monotonic() + self._db.clock_offset

    async def _find(self, query: Callable[[Tx, str], Select], sha256: str) -> Caller | None:
        key, now = (query, sha256), self._now
        caller, read_at = self._known.get(key, (None, 0.0))
        if caller and read_at > max(self._changed_at, now - TRUSTED_SECONDS):
            return caller
        try:
            caller = await TOKENS.run(self._read, query, sha256)
        except (sa.exc.OperationalError, sa.exc.TimeoutError) as error:
            raise TryAgainError("The database cannot be reached. Try again.") from error
        if caller:
            self._known[key] = caller, now
        else:
            self._known.pop(key, None)
        return caller

    def _read(self, query: Callable[[Tx, str], Select], sha256: str) -> Caller | None:
        with self._db.read() as tx:
            if (token := tx.first(query(tx, sha256))) is None:
                return None
            unnoted = (token.last_used_at or 0) < tx.now - _NOTED_SECONDS
        if unnoted:
            # A full disk must not keep out those who have come to read, or to delete.
            with suppress(sa.exc.OperationalError), self._db.write() as tx:
                tx.update(tokens, token.id, last_used_at=tx.now)
        return Caller(token.name, token.role, token.id)


def _of_token(_: Tx, sha256: str) -> Select:
    return tokens.select().where(IN_FORCE, tokens.c.sha256 == sha256)


def _of_session(tx: Tx, sha256: str) -> Select:
    session = tables.sessions.c
    query = tokens.select().join(tables.sessions)
    return query.where(IN_FORCE, session.sha256 == sha256, session.expires_at > tx.now)


async def _gate(request: Request) -> Gate:
    gate: Gate = request.app.state.gate
    return gate


GateDep = Annotated[Gate, Depends(_gate)]


async def _still_admitted(gate: GateDep, request: Request) -> Callable[[], Awaitable[bool]]:
    return partial(gate.admits, request)


StillAdmitted = Annotated[Callable[[], Awaitable[bool]], Depends(_still_admitted)]
