"""Carry an attempt's outbox and log to the server: in order, each once, the outcome last."""

import asyncio
import codecs
import time
from collections import deque
from functools import partial

from towerwatch.connection import RefusedError
from towerwatch.wire.base import made_storable
from towerwatch.wire.protocol import Delivery, Entry, LogText, Receipt
from towerwatch.wire.reports import Outcome
from towerwatch_worker.child.order import AttemptFolder
from towerwatch_worker.outbox import Outbox
from towerwatch_worker.supervisor.link import AttemptLink, is_too_large, patiently

_POLL_SECONDS = 0.2
"""Also after a delivery that left nothing behind, since each takes cores from the job."""
_SHED_SECONDS = 2.0
_BATCH = 16
"""The server takes a delivery in one transaction, and heartbeats wait behind it."""
_LOG_BYTES = 256 << 10


class Courier:
    def __init__(self, link: AttemptLink, folder: AttemptFolder, outbox_capacity: int) -> None:
        self.heard_from_child = False
        """Whether it has reported anything but an outcome."""
        self._link = link
        self._folder = folder
        self._outbox = Outbox(folder.outbox, outbox_capacity)
        self._receipt: Receipt | None = None
        self._waiting: deque[int] = deque()
        self._uploaded: set[str] = set()
        self._shed_at = time.monotonic()
        self._outcome: Outcome | None = None
        self._is_behind = False

    async def carry(self, child: asyncio.Future[Outcome]) -> Outcome:
        """Deliver until the child has ended and all is sent. Its own outcome beats `child`'s."""
        while True:
            ended = child.done()  # Read first: all that an ended child wrote is then on disk.
            delivered = await patiently(partial(self._deliver_some, final=ended))
            if delivered and (ended or self._is_behind):
                continue
            if ended:
                return self._outcome or child.result()
            await asyncio.wait([child], timeout=_POLL_SECONDS)

    async def conclude(self, outcome: Outcome) -> None:
        """End the attempt, and with it give up whatever has not been delivered."""
        receipt = await patiently(lambda: self._link.deliver(Delivery()))
        entry = Entry(sequence=receipt.sequence + 1, report=outcome)
        await patiently(lambda: self._link.deliver(Delivery(entries=[entry])))

    async def _deliver_some(self, *, final: bool) -> bool:
        if time.monotonic() > self._shed_at + _SHED_SECONDS:
            await asyncio.to_thread(self._shed)
        if self._receipt is None:  # An earlier supervisor may have delivered a part.
            self._receipt = await self._link.deliver(Delivery())
        entries = await asyncio.to_thread(self._next_entries, self._receipt.sequence)
        for entry in entries:
            for ref in entry.report.attachments():
                if ref.sha256 not in self._uploaded:
                    # If it fails, the next try asks first, and sends no file to a full disk.
                    receipt, self._receipt = self._receipt, None
                    await self._link.upload(ref, self._outbox.file(entry.sequence, ref))
                    self._receipt = receipt
                    self._uploaded.add(ref.sha256)
        log = self._next_log(self._receipt.log_offset, final=final)
        if not entries and log is None:
            return False
        try:
            self._receipt = await self._link.deliver(Delivery(entries=entries, log=log))
        except RefusedError as refusal:
            if not is_too_large(refusal):
                raise
            for part in (Delivery(log=log), *(Delivery(entries=[entry]) for entry in entries)):
                self._receipt = await self._link.deliver(part)
        long_log = log is not None and log.end - log.start > _LOG_BYTES // 2
        self._is_behind = bool(self._uploaded) or len(self._waiting) > len(entries) or long_log
        self._uploaded.clear()
        return True

    def _next_entries(self, delivered: int) -> list[Entry]:
        """Only the first has files, so that an upload holds back nothing that came before it."""
        self._remove_up_to(delivered)
        if not self._waiting:
            self._waiting.extend(self._outbox.sequences())
            self._remove_up_to(delivered)
        entries: list[Entry] = []
        for sequence in self._waiting:
            report = self._outbox.read(sequence)
            if isinstance(report, Outcome):
                self._outcome = report
                break
            if len(entries) == _BATCH or (entries and report.attachments()):
                break
            self.heard_from_child = True
            entries.append(Entry(sequence=sequence, report=report))
        return entries

    def _remove_up_to(self, delivered: int) -> None:
        while self._waiting and self._waiting[0] <= delivered:
            self._outbox.remove(self._waiting.popleft())

    def _next_log(self, start: int, *, final: bool) -> LogText | None:
        if not self._folder.log.exists():
            return None
        with self._folder.log.open("rb") as stream:
            stream.seek(start)
            data = stream.read(_LOG_BYTES)
        # A character whose last bytes are still to come waits for them.
        text, used = codecs.utf_8_decode(data, "replace", final and len(data) < _LOG_BYTES)
        return LogText(start=start, end=start + used, text=made_storable(text)) if used else None

    def _shed(self) -> None:
        job = self._link.assignment.job
        self._outbox.shed(job.spec.checkpoints.keep_every_steps if job.kind == "train" else None)
        self._waiting.clear()
        self._shed_at = time.monotonic()


class PartnerCourier:
    """For a machine that is not its run's first. Its child reports nothing but an outcome."""

    heard_from_child = False

    def __init__(self, link: AttemptLink, folder: AttemptFolder) -> None:
        self._link = link
        self._outbox = Outbox(folder.outbox)

    async def carry(self, child: asyncio.Future[Outcome]) -> Outcome:
        await asyncio.wait([child])
        reports = map(self._outbox.read, self._outbox.sequences())
        return next((one for one in reports if isinstance(one, Outcome)), None) or child.result()

    async def conclude(self, outcome: Outcome) -> None:
        await patiently(lambda: self._link.leave(outcome))
