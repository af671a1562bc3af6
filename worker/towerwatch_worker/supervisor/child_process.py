"""See one child process through to its end, and leave nothing of it running."""

import asyncio
import os
import signal
import subprocess
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from towerwatch.wire.queue import Gpu
from towerwatch.wire.reports import Outcome
from towerwatch_worker.child.launch import launch
from towerwatch_worker.child.order import STOP, AttemptFolder, Order
from towerwatch_worker.supervisor import deaths
from towerwatch_worker.supervisor.races import race
from towerwatch_worker.supervisor.usage import Meter


class ChildProcess:
    def __init__(self, folder: AttemptFolder, order: Order, gpus: Sequence[Gpu]) -> None:
        self._folder = folder
        self._oom_kills_before = deaths.oom_kills()
        self._process: subprocess.Popen[bytes] = launch(folder, order, [gpu.uuid for gpu in gpus])
        self.meter = Meter(self._process.pid, gpus)
        # A thread of its own, or it would hold one of the few that files are read in.
        waiter = ThreadPoolExecutor(1, "child")
        self._exit = asyncio.wrap_future(waiter.submit(self._process.wait))
        waiter.shutdown(wait=False)

    async def outcome(self, stop: asyncio.Event, stop_seconds: float) -> Outcome:
        """What to report if the child has reported no outcome itself. Cancelling kills it."""
        assert self._process.stdin is not None
        try:
            await race(self._exit_status(), stop.wait())
            with suppress(BrokenPipeError):
                self._process.stdin.write(STOP)
            status = await asyncio.wait_for(self._exit_status(), stop_seconds)
        except TimeoutError:
            reason = f"The job was killed, not having stopped within {stop_seconds:g} seconds."
            return Outcome(outcome="interrupted", reason=reason)
        finally:
            with suppress(ProcessLookupError, PermissionError):  # macOS refuses for zombies
                os.killpg(self._process.pid, signal.SIGKILL)
            self._process.stdin.close()
            await self._exit_status()
        return deaths.explain(
            status,
            self._folder.log,
            out_of_memory=deaths.oom_kills() > self._oom_kills_before,
            peak_memory_bytes=self.meter.peak_memory_bytes,
        )

    async def _exit_status(self) -> int:
        return await asyncio.shield(self._exit)
