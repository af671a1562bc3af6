"""Deliver a spool to its server, in order. Anything here can be sent twice without harm."""

import logging
import os
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from http import HTTPStatus
from typing import Any, BinaryIO

from pydantic_core import to_json

from towerwatch.api import Api, file_route, route
from towerwatch.connection import RefusedError, UnreachableError
from towerwatch.tracking.reading import Batch, Reader
from towerwatch.tracking.spool import ENDING, Spool

HEARTBEAT_SECONDS = 10.0

_TRIES_AFTER_A_SERVERS_BUG = 3
_log = logging.getLogger("towerwatch")


class Delivery:
    def __init__(self, spool: Spool, api: Api) -> None:
        self.spool, self._api = spool, api
        self.refusals = 0
        self.progressed_at = self._heard_at = time.monotonic()
        self._run = route("runs", spool.header.run)
        self._reader = Reader(spool.folder)
        self._reported: set[str] = set()
        self._server_errors = self._furthest = 0

    def drain(self) -> bool:
        """Send all that is there, and say if that included the run's end.

        Raises `TowerwatchError` if the server is away, or will take nothing for this run.
        """
        ending = self.spool.folder / ENDING
        ended = ending.exists()  # Before the journal is read, so that nothing is left behind it.
        self._open()
        for batch in self._reader.batches():
            self._beat_if_due()
            self._deliver(batch)
        if ended:
            self._finish(ending.read_bytes())
        else:
            self._beat_if_due()
        return ended

    def _open(self) -> None:
        if self._reader.cursor.opened:
            return
        if (new := self.spool.header.new) is None:
            self._send("POST", f"{self._run}/resume")
        else:
            try:
                self._send("POST", "/runs", _json(new))
            except RefusedError as refusal:
                # Its id is taken if the reply to an earlier try was lost.
                if refusal.problem.status != HTTPStatus.CONFLICT:
                    raise
        self._reader.cursor.opened = True
        self._reader.save()

    def _deliver(self, batch: Batch) -> None:
        match batch.entries[0]:
            case ["points", *_]:
                self._offer_points(batch.id, batch.entries)
            case ["request", what, method, path, body]:
                self._offer(what, method, self._run + path, _json(body))
            case ["file", name, copy]:
                path = self.spool.folder / copy
                # It is gone if an earlier process sent it, and died before noting that.
                with suppress(FileNotFoundError), path.open("rb") as file:
                    target = file_route(self.spool.header.run, name)
                    self._offer(f"the file {name!r}", "PUT", target, file)
                path.unlink(missing_ok=True)

    def _offer_points(self, batch_id: str, entries: list[list[Any]]) -> None:
        """What is too large for the server, or for a proxy, goes in halves."""
        body = _json({"batch_id": batch_id, "series": _series(entries)})
        if not (refusal := self._refusal_of("POST", f"{self._run}/metrics", body)):
            return
        too_large = refusal.problem.status == HTTPStatus.REQUEST_ENTITY_TOO_LARGE
        if too_large and (halves := _halves(entries)):
            self._offer_points(f"{batch_id}a", halves[0])
            self._offer_points(f"{batch_id}b", halves[1])
        else:
            self._report("a batch of points", refusal)

    def _finish(self, ending: bytes) -> None:
        refusal = self._refusal_of("POST", f"{self._run}/finish", ending)
        if refusal and refusal.problem.status == HTTPStatus.CONFLICT:
            _log.warning("towerwatch: %s", refusal)  # Someone else has ended it. Nothing is lost.
        elif refusal:
            self._report("the run's end", refusal)

    def _offer(self, what: str, method: str, path: str, body: bytes | BinaryIO) -> None:
        if refusal := self._refusal_of(method, path, body):
            self._report(what, refusal)

    def _refusal_of(self, method: str, path: str, body: bytes | BinaryIO) -> RefusedError | None:
        """Send it. A refusal for its own sake is returned, and what may pass later is raised."""
        refusal = self._try(method, path, body)
        if refusal and refusal.problem.status == HTTPStatus.CONFLICT:
            # The run may have come out of the trash between the refusal and the heartbeat.
            refusal = self._try(method, path, body)
        if refusal and refusal.problem.status == HTTPStatus.INTERNAL_SERVER_ERROR:
            self._server_errors += 1
            if self._server_errors < _TRIES_AFTER_A_SERVERS_BUG:
                raise UnreachableError(str(refusal)) from refusal
        self._server_errors = self._furthest = 0
        return refusal

    def _try(self, method: str, path: str, body: bytes | BinaryIO) -> RefusedError | None:
        try:
            self._send(method, path, body)
        except RefusedError as refusal:
            if refusal.problem.status == HTTPStatus.TOO_MANY_REQUESTS:
                raise  # The wait may be over by the time of a heartbeat.
            self._beat()  # If this is refused too, the fault is with the run: keep everything.
            return refusal
        return None

    def _report(self, what: str, refusal: RefusedError) -> None:
        self.refusals += 1
        if (message := f"The server refused {what}: {refusal}") not in self._reported:
            self._reported.add(message)
            _log.warning("towerwatch: %s", message)

    def _chunks(self, file: BinaryIO) -> Iterator[bytes]:
        """Heartbeats go round a long upload, on another connection."""
        file.seek(0)
        while chunk := file.read(1 << 18):
            yield chunk
            if file.tell() > self._furthest:  # Failing at one place over and over is not progress.
                self._furthest, self.progressed_at = file.tell(), time.monotonic()
            self._beat_if_due()

    def _beat_if_due(self) -> None:
        if time.monotonic() - self._heard_at >= HEARTBEAT_SECONDS:
            self._beat()

    def _beat(self) -> None:
        self._api.send("POST", f"{self._run}/heartbeat")
        self._heard_at = time.monotonic()

    def _send(self, method: str, path: str, body: bytes | BinaryIO = b"") -> None:
        if isinstance(body, bytes):
            self._api.send(method, path, content=body, headers={"Content-Type": "application/json"})
        else:
            # With no length, each try at a file that does not fit would fill the server's disk.
            size = body.seek(0, os.SEEK_END)
            headers = {"Content-Type": "application/octet-stream", "Content-Length": str(size)}
            self._api.send(method, path, content=self._chunks(body), headers=headers)
        self.progressed_at = time.monotonic()


def _json(body: object) -> bytes:
    return to_json(body, inf_nan_mode="strings")


def _halves(entries: list[list[Any]]) -> tuple[list[list[Any]], list[list[Any]]] | None:
    """What one call has logged is parted by its series. None for a single point."""
    if len(entries) == 1:
        *when, values = entries[0]
        entries = [[*when, {name: value}] for name, value in values.items()]
    half = len(entries) // 2
    return (entries[:half], entries[half:]) if half else None


def _series(entries: list[list[Any]]) -> list[dict[str, Any]]:
    by_name: dict[str, tuple[list[int], list[float], list[float]]] = defaultdict(
        lambda: ([], [], [])
    )
    for _, step, moment, logged in entries:
        for name, value in logged.items():
            steps, values, times = by_name[name]
            steps.append(step)
            values.append(value)
            times.append(moment)
    return [
        {"name": name, "steps": steps, "values": values, "times": times}
        for name, (steps, values, times) in by_name.items()
    ]
