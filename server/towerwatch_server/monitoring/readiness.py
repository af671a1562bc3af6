"""Try the database and the blob store, and answer in time even if one of them hangs."""

import asyncio
import logging
import threading
import time
from collections.abc import Callable
from typing import Literal

import sqlalchemy as sa

from towerwatch_server.backend import Backend
from towerwatch_server.blobs.store import try_out
from towerwatch_server.db.places import reserved_places
from towerwatch_server.errors import StoreUnavailableError
from towerwatch_server.queue.tables import rescue_passes

log = logging.getLogger(__name__)

Verdict = Literal["ok", "failed", "timeout"]

PATIENCE_SECONDS = 2.0
FRESH_SECONDS = 1.0
"""Anyone may ask, so asking often must not make the server do more."""
_POLL_SECONDS = 0.005


class Readiness:
    def __init__(self, backend: Backend) -> None:
        self._checks = {
            "database": _Check("database", lambda: _read_database(backend)),
            "storage": _Check("storage", lambda: try_out(backend.store)),
        }

    async def verdicts(self) -> dict[str, Verdict]:
        found = await asyncio.gather(*(check.verdict() for check in self._checks.values()))
        return dict(zip(self._checks, found, strict=True))


class _Check:
    """Tried in one thread at a time, and not the pool's, which a hung database will have filled."""

    def __init__(self, name: str, attempt: Callable[[], None]) -> None:
        self._name, self._attempt = name, attempt
        self._verdict: Verdict = "ok"
        self._running = False
        self._began = self._ended = -float("inf")

    async def verdict(self) -> Verdict:
        if not self._running and time.monotonic() >= self._ended + FRESH_SECONDS:
            self._running, self._began = True, time.monotonic()
            threading.Thread(target=self._run, name=f"{self._name}_check", daemon=True).start()
        while self._running:
            if time.monotonic() > self._began + PATIENCE_SECONDS:
                self._become("timeout", f"no answer in {PATIENCE_SECONDS:g} seconds")
                break
            await asyncio.sleep(_POLL_SECONDS)
        return self._verdict

    def _run(self) -> None:
        try:
            self._attempt()
            self._become("ok")
        except StoreUnavailableError as error:
            self._become("failed", error.cause)
        except Exception as error:  # noqa: BLE001 - the edge of the thread
            self._become("failed", str(getattr(error, "orig", error)))
        self._ended, self._running = time.monotonic(), False

    def _become(self, verdict: Verdict, cause: str | None = None) -> None:
        if verdict != self._verdict and cause is None:
            log.info("The %s is ready again.", self._name)
        elif verdict != self._verdict:
            log.error("The %s is not ready: %s", self._name, cause)
        self._verdict = verdict


def _read_database(backend: Backend) -> None:
    with reserved_places(), backend.db.read() as tx:
        tx.first(sa.select(rescue_passes))
