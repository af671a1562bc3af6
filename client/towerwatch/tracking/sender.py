"""The thread that delivers a live run's spool, and the wait for it at the run's end."""

import logging
import shlex
import sys
import threading
import time
from contextlib import closing, suppress
from datetime import UTC, datetime

from towerwatch.api import Api
from towerwatch.connection import RefusedError, TowerwatchError
from towerwatch.tracking.delivery import Delivery
from towerwatch.tracking.exits import Ending
from towerwatch.tracking.journal import Journal
from towerwatch.tracking.leftovers import send_earlier_sessions
from towerwatch.tracking.spool import ENDING, Spool, write_whole
from towerwatch.wire.runs import Finish

BATCH_SECONDS = 0.5

_LONGEST_REST_SECONDS = 5.0
_LAST_TRY_SECONDS = 3.0
_THREAD = "towerwatch-sender"
_log = logging.getLogger("towerwatch")

# Or a script that logs at INFO would get a line for each batch.
logging.getLogger("httpx").addFilter(lambda record: record.threadName != _THREAD)


class Sender:
    def __init__(self, spool: Spool, journal: Journal, patience: float, token: str | None) -> None:
        self._spool, self._journal, self._patience = spool, journal, patience
        self._token = token
        self._api = Api(spool.header.server, token)
        self._delivery = Delivery(spool, self._api)
        self._ending: Finish | None = None
        self._failing_since: float | None = None
        self._caught_up = False
        self._ending_lock = threading.RLock()
        self._wake = threading.Event()
        # Polled, because a signal handler may wait for it while the script already does.
        self._done = False
        self._refused = False
        threading.Thread(target=self._work, name=_THREAD, daemon=True).start()

    @property
    def ended(self) -> bool:
        return self._ending is not None

    def end(self, ending: Ending) -> None:
        """The first ending is the one that counts."""
        if self._ending is None:
            state, reason = ending
            ended_at = None if state == "lost" else datetime.now(UTC)
            self._ending = Finish(state=state, reason=reason, ended_at=ended_at)
            self._write_ending()
            self._wake.set()

    def wait(self, at_most: float = float("inf")) -> bool:
        """For as long as it gets on. True if the server has all that was logged.

        If it gives up, the thread goes on trying for as long as the process lives.
        """
        began, told = time.monotonic(), False
        try:
            while not self._done:
                time.sleep(0.005)
                now = time.monotonic()
                quiet_since = max(self._failing_since or began, self._delivery.progressed_at)
                patience = 0 if self._refused else self._patience
                limit = max(quiet_since + patience, began + _LAST_TRY_SECONDS)
                if now >= min(limit, began + at_most) or not self._patience:
                    break
                if now - began > _LAST_TRY_SECONDS and not told:
                    told = True
                    _log.warning("towerwatch: Sending what is left. Ctrl-C leaves it on disk.")
        finally:
            self._report_end()
        return self._done and not (self._delivery.refusals or self._journal.dropped)

    def _report_end(self) -> None:
        if not self._done:
            command = [sys.executable, "-m", "towerwatch", "sync", str(self._spool.folder)]
            message = "towerwatch: Not all has reached the server. It is kept on disk; send it with"
            _log.warning("%s\n    %s", message, shlex.join(command))
        if count := self._delivery.refusals:
            _log.warning("towerwatch: The server refused %d of the things logged.", count)
        if count := self._journal.dropped + self._journal.held:
            _log.warning("towerwatch: The disk had no room for %d of the things logged.", count)

    def _write_ending(self) -> None:
        """Only behind all that was logged."""
        self._journal.catch_up()
        with self._ending_lock:
            path = self._spool.folder / ENDING
            if self._ending and not self._journal.held and not path.exists():
                with suppress(OSError):  # The thread tries again.
                    write_whole(path, self._ending.model_dump_json())

    def _work(self) -> None:
        rest = BATCH_SECONDS
        with closing(self._api):
            while True:
                self._wake.clear()
                try:
                    if self._pass():
                        break
                    rest = BATCH_SECONDS
                except Exception as error:  # noqa: BLE001 - the thread's edge: it must go on
                    self._note_failure(error)
                    rest = min(2 * rest, _LONGEST_REST_SECONDS)
                self._wake.wait(BATCH_SECONDS if self._ending else rest)
        self._journal.close()
        self._spool.remove()
        self._done = True

    def _pass(self) -> bool:
        header = self._spool.header
        if header.new is None and not self._caught_up:
            send_earlier_sessions(header.run, header.server, self._token, before=self._spool.folder)
            self._caught_up = True
        self._write_ending()
        ended = self._delivery.drain()
        if self._failing_since is not None:
            _log.warning("towerwatch: The server has caught up.")
        self._failing_since, self._refused = None, False
        return ended

    def _note_failure(self, error: Exception) -> None:
        """An outage is reported once, and again if it turns into a refusal."""
        refused = isinstance(error, RefusedError)
        is_news = self._failing_since is None or (refused and not self._refused)
        self._failing_since, self._refused = self._failing_since or time.monotonic(), refused
        if is_news:
            cause = error if isinstance(error, TowerwatchError) else f"{error!r}."
            message = "towerwatch: %s What is logged waits in %s, and will be sent again."
            _log.warning(message, cause, self._spool.folder)
