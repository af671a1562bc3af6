"""A worker's life: claim jobs until told to stop, then have them checkpoint and hand them back."""

import asyncio
import itertools
import logging
import secrets
import signal
import sys
import time
from collections.abc import Callable, Coroutine
from contextlib import suppress
from typing import Any

import httpx

from towerwatch.connection import TowerwatchError, UnreachableError, client_options
from towerwatch.wire.protocol import Assignment, Claim, WorkerInfo
from towerwatch.wire.queue import Gpu
from towerwatch_worker.supervisor import nvml
from towerwatch_worker.supervisor.attempt import Attempt, Facilities
from towerwatch_worker.supervisor.cache import Cache
from towerwatch_worker.supervisor.catalog import Catalog
from towerwatch_worker.supervisor.fitness import Fitness
from towerwatch_worker.supervisor.home import Home, open_home, open_transient_home
from towerwatch_worker.supervisor.link import RETRY_SECONDS, Link, ShutOutError, patiently
from towerwatch_worker.supervisor.machine import Machine
from towerwatch_worker.supervisor.probe import mark_unusable
from towerwatch_worker.supervisor.races import race
from towerwatch_worker.supervisor.settings import WorkerSettings
from towerwatch_worker.supervisor.shift import Shift

log = logging.getLogger(__name__)

_CLAIM_SECONDS = 3.0
"""Also how stale the server's view of the GPUs can be."""


def work(settings: WorkerSettings) -> None:
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())  # Until `_serve`, it holds no job.
    with (open_transient_home if settings.transient else open_home)(settings.home) as home:
        gpus = mark_unusable(nvml.discover(settings.gpus))
        for gpu in gpus:
            if gpu.unavailable:
                log.warning("GPU %d (%s) is left out: %s.", gpu.index, gpu.name, gpu.unavailable)
        usable = [f"GPU {gpu.index} ({gpu.name})" for gpu in gpus if not gpu.unavailable]
        devices = ", ".join(usable) or ("no GPU that it can use" if gpus else "its CPU, and no GPU")
        log.info("Worker %s has %s.", settings.name, devices)
        asyncio.run(_serve(settings, home, gpus))


async def _serve(settings: WorkerSettings, home: Home, gpus: list[Gpu]) -> None:
    signals: asyncio.Queue[int] = asyncio.Queue()
    for number in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(number, signals.put_nowait, number)
    options = client_options(settings.server, "/api/worker", settings.token)
    async with httpx.AsyncClient(**options) as http:
        link, cache = Link(http, settings.server), Cache(home.cache, settings.cache_bytes)
        machine, fitness, catalog = Machine(gpus, settings), Fitness(home), Catalog(settings.models)
        supervisor = Supervisor(Facilities(settings, link, cache, machine, fitness, catalog), home)
        try:
            await race(supervisor.take_jobs(), catalog.follow_for_ever(), signals.get())
        finally:
            await race(supervisor.hand_back(), _ctrl_c(signals))
        if settings.transient and supervisor.has_undelivered:
            raise TowerwatchError(
                "The server did not get this worker's last reports, which are lost. Its jobs go "
                "on from the checkpoints that the server has."
            )


async def _ctrl_c(signals: asyncio.Queue[int]) -> None:
    """A second Ctrl-C is impatience. A second SIGTERM is only systemd and `up` both asking."""
    while await signals.get() != signal.SIGINT:
        pass


class Supervisor:
    def __init__(self, worker: Facilities, home: Home) -> None:
        self._worker = worker
        self._home = home
        self._attempts: dict[asyncio.Task[None], Attempt] = {}
        self._shift = Shift(worker.settings)
        self._process, self._claims = secrets.token_hex(8), itertools.count()

    @property
    def has_undelivered(self) -> bool:
        return bool(self._attempts)

    async def take_jobs(self) -> None:
        """Returns only between claims, so that none is answered with a job after it has left."""
        for leftover in self._home.leftovers():
            self._start(Attempt(self._worker, *leftover), Attempt.recover)
        while True:
            if assignment := await patiently(self._claim):
                await self._admit(assignment)
            elif not self._shift.seconds_left():
                break
        fault, gpus = self._worker.fitness.fault, await self._worker.machine.survey()
        self._shift.close(fault, gpus, server_down=self._worker.link.down)

    async def hand_back(self) -> None:
        settings, link = self._worker.settings, self._worker.link
        # What a transient worker leaves undelivered is lost, so it waits out a short outage.
        patience = time.monotonic() + (2 * settings.stop_seconds if settings.transient else 0)
        attempts = dict(self._attempts)
        if attempts:
            log.info("Stopping, once the running jobs have checkpointed.")
        for attempt in attempts.values():
            attempt.stop.set()
        for attempt in attempts.values():
            await attempt.child_ended.wait()
        while self._attempts:
            await asyncio.wait(self._attempts, timeout=1)
            if self._attempts and link.down and time.monotonic() > patience:
                if not settings.transient:
                    kept = self._home.attempts
                    log.warning("Undelivered reports stay in %s for the next start.", kept)
                return
        with suppress(TowerwatchError):
            await link.check_out(self._home.worker_id, for_good=settings.transient)

    async def _claim(self) -> Assignment | None:
        settings = self._worker.settings
        info = WorkerInfo(
            id=self._home.worker_id,
            name=settings.name,
            cpu_slots=settings.cpu_slots,
            data_roots=list(map(str, settings.data_roots)),
            models=list(self._worker.catalog.models),
            gpus=await self._worker.machine.survey(),
            peer_address=str(settings.peer_address) if settings.peer_address else None,
            unavailable=await self._worker.fitness.check() or self._shift.refusal,
        )
        holding = [attempt.assignment.attempt for attempt in self._attempts.values()]
        wait_seconds = min(_CLAIM_SECONDS, self._shift.seconds_left())
        claim = Claim(
            worker=info,
            holding=holding,
            wait_seconds=wait_seconds,
            process=self._process,
            number=next(self._claims),
        )
        try:
            assignment = await self._worker.link.claim(claim)
        except ShutOutError as error:  # Waiting would not help, so the jobs checkpoint and stop.
            raise TowerwatchError(f"The server refuses this worker. {error}") from error
        except UnreachableError:
            if self._shift.seconds_left():
                raise
            return None
        await self._worker.fitness.note_answer()
        return assignment

    async def _admit(self, assignment: Assignment) -> None:
        try:
            folder = self._home.admit(assignment)
        except OSError as error:  # The next claim does not list it, which hands it back.
            log.error("Cannot start a job in %s: %s.", self._home.attempts, error.strerror)
            await asyncio.sleep(RETRY_SECONDS)
        else:
            self._start(Attempt(self._worker, assignment, folder), Attempt.run)

    def _start(self, attempt: Attempt, how: Callable[[Attempt], Coroutine[Any, Any, None]]) -> None:
        task = asyncio.create_task(how(attempt))
        self._attempts[task] = attempt
        self._shift.job_began()
        task.add_done_callback(self._attempts.pop)
        task.add_done_callback(lambda _: self._shift.job_ended())
