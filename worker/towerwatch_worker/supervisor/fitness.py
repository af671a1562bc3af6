"""Notice that this machine cannot run jobs, so that it does not fail the queue's one by one."""

import asyncio
import logging
import tempfile
import time
from contextlib import suppress

from towerwatch_worker.supervisor import probe
from towerwatch_worker.supervisor.home import Home

log = logging.getLogger(__name__)

_TRIAL_BYTES = 64 << 10
_PROBE_SECONDS = 60.0


class Fitness:
    def __init__(self, home: Home) -> None:
        self.fault: str | None = None
        """Why the worker should be given no job, as of the last look."""
        self._home = home
        self._tensorflow_fault: str | None = None
        self._probed_at = 0.0
        self._sign = home.attempts.with_name("healthy")
        with suppress(OSError):
            self._sign.unlink()

    async def check(self) -> str | None:
        if self._tensorflow_fault and time.monotonic() > self._probed_at + _PROBE_SECONDS:
            await self._probe()
        fault = await asyncio.to_thread(self._disk_fault) or self._tensorflow_fault
        if fault != self.fault:
            log.warning(f"This worker takes no jobs: {fault}" if fault else "It takes jobs again.")
        self.fault = fault
        return fault

    async def note_answer(self) -> None:
        """The server has answered a claim. A container's health check reads the file's age."""
        if self.fault is None:
            with suppress(OSError):
                await asyncio.to_thread(self._sign.touch)

    async def suspect_tensorflow(self) -> None:
        """For when a job has died before it started. A probe costs seconds."""
        await self._probe()
        await self.check()

    async def _probe(self) -> None:
        self._tensorflow_fault = await asyncio.to_thread(probe.loading_fault)
        self._probed_at = time.monotonic()

    def _disk_fault(self) -> str | None:
        home = self._home
        try:
            for folder in (home.attempts, home.cache):
                folder.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryFile(dir=home.attempts) as trial:
                trial.write(bytes(_TRIAL_BYTES))
        except OSError as error:
            return f"it cannot write in {home.attempts.parent} ({error.strerror})"
        return None
