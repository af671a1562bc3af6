"""One attempt at a job: keep its lease, run its child, and deliver all that the child reports."""

import asyncio
import logging
from collections.abc import Callable, Coroutine
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NoReturn

from towerwatch.connection import TowerwatchError
from towerwatch.wire.base import made_storable
from towerwatch.wire.protocol import Assignment, Heartbeat
from towerwatch.wire.reports import Outcome
from towerwatch_worker.child.context import RetryableError
from towerwatch_worker.child.order import AttemptFolder, Order
from towerwatch_worker.child.wish import Wish
from towerwatch_worker.supervisor import deaths
from towerwatch_worker.supervisor.allotment import Demand
from towerwatch_worker.supervisor.cache import Cache
from towerwatch_worker.supervisor.catalog import Catalog
from towerwatch_worker.supervisor.child_process import ChildProcess
from towerwatch_worker.supervisor.courier import Courier, PartnerCourier
from towerwatch_worker.supervisor.crewing import Crewing
from towerwatch_worker.supervisor.fitness import Fitness
from towerwatch_worker.supervisor.home import discard
from towerwatch_worker.supervisor.link import AttemptLink, AttemptOverError, Link, is_too_large
from towerwatch_worker.supervisor.machine import GpuTakenError, Machine
from towerwatch_worker.supervisor.races import race, running
from towerwatch_worker.supervisor.settings import WorkerSettings

log = logging.getLogger(__name__)

_WISH_SECONDS = 0.05
_SATED_SECONDS = 0.5
"""Between looks at a wish, while the cache has all that the job could wish for."""
_GATHERING_SECONDS = 0.2


@dataclass(frozen=True)
class Facilities:
    """What a worker's attempts share."""

    settings: WorkerSettings
    link: Link
    cache: Cache
    machine: Machine
    fitness: Fitness
    catalog: Catalog


class Attempt:
    def __init__(self, worker: Facilities, assignment: Assignment, folder: AttemptFolder) -> None:
        self.assignment = assignment
        self.stop = asyncio.Event()
        """Set it to have the job checkpoint and stop."""
        self.child_ended = asyncio.Event()
        self._worker = worker
        self._folder = folder
        self._link = AttemptLink(worker.link, assignment)
        self._crew = Crewing(worker.settings, assignment.rank, assignment.machines)
        self._child: ChildProcess | None = None
        self._concluding = False
        self._title = assignment.job.title
        fields = {"job": assignment.job.kind, "run": getattr(assignment.job, "run", None)}
        self._logger = logging.LoggerAdapter(log, {"fields": fields})

    async def run(self) -> None:
        gpus = ", ".join(map(str, self.assignment.gpus))
        place = f", as machine {self.assignment.rank + 1} of {self.assignment.machines}"
        where = f" on GPU {gpus}" * bool(gpus) + place * (self.assignment.machines > 1)
        self._logger.info("%s starts%s.", self._title, where)
        await self._see_through(self._work)

    async def recover(self) -> None:
        """Deliver what the child wrote before its supervisor died, so that no step is repeated."""

        async def died() -> Outcome:
            return Outcome(outcome="crashed", reason="The worker was killed and has restarted.")

        job = self.assignment.job
        with self._worker.cache.admitted(job.inputs(), job.shards()):
            await self._see_through(died)

    async def _see_through(self, work: Callable[[], Coroutine[Any, Any, Outcome]]) -> None:
        """Cancelling this kills the child, and keeps the folder for `recover`."""
        try:
            await race(self._report(work), self._keep_lease())
        except AttemptOverError:
            if self.assignment.rank and not self._concluding:
                self._logger.info("%s is over on its first machine.", self._title)
            elif not self._concluding:  # when it is the worker's own outcome that has ended it
                self._logger.warning(
                    "%s is no longer this worker's: the server has ended it.", self._title
                )
        except (TowerwatchError, OSError) as error:
            self._logger.error("%s is left for its lease to expire: %s", self._title, error)
        finally:
            self.child_ended.set()
        await asyncio.to_thread(discard, self._folder)

    async def _report(self, work: Callable[[], Coroutine[Any, Any, Outcome]]) -> None:
        courier = (
            PartnerCourier(self._link, self._folder)
            if self.assignment.rank
            else Courier(self._link, self._folder, self._worker.settings.outbox_bytes)
        )
        died_unheard = False
        try:
            async with running(work()) as child:
                child.add_done_callback(lambda _: self.child_ended.set())
                outcome = await courier.carry(child)
            died_unheard = outcome.outcome == "crashed" and not courier.heard_from_child
        except GpuTakenError as error:
            outcome = Outcome(outcome="interrupted", reason=made_storable(str(error)))
        except (TowerwatchError, RetryableError, OSError, ValueError) as error:
            reason = f"The worker could not go on with the job: {error}"
            # Another attempt would only send the same again.
            outcome = Outcome(
                outcome="failed" if is_too_large(error) else "crashed",
                reason=made_storable(reason[:2000]),
            )
        self._log(outcome)
        if self._child and died_unheard and not self._crew.connected:
            # Before the outcome, which frees this worker's place for the next job.
            await self._worker.fitness.suspect_tensorflow()
        self._concluding = True
        await courier.conclude(outcome)

    async def _work(self) -> Outcome:
        job, cache = self.assignment.job, self._worker.cache
        if fault := self._worker.fitness.fault:  # found while the claim was waiting
            return Outcome(outcome="interrupted", reason=f"The worker takes no jobs: {fault}.")
        with cache.admitted(job.inputs(), job.shards()) as demand:
            return await race(self._run_child(), self._supply(demand), self._crew.breakdown())

    async def _run_child(self) -> Outcome:
        settings, cache, machine = self._worker.settings, self._worker.cache, self._worker.machine
        job, gpus = self.assignment.job, machine.gpus_of(self.assignment)
        await race(cache.holding(job.inputs()), self.stop.wait())
        devices = machine.share_of(self.assignment)
        async with machine.occupied(gpus), self._crew.gathered(devices.threads, self.stop) as place:
            if self.stop.is_set():
                return Outcome(outcome="interrupted")
            order = Order(
                job=job,
                devices=devices,
                cache=cache.folder,
                outbox_capacity=settings.outbox_bytes,
                data_roots=settings.data_roots,
                models=self._worker.catalog.models,
                limits=self.assignment.limits,
                place=place,
            )
            self._child = ChildProcess(self._folder, order, gpus)
            ending = self._child.outcome(self.stop, settings.stop_seconds)
            return await race(ending, self._crew.unreachable(place))

    async def _supply(self, demand: Demand) -> Outcome:
        """Keep the cache ahead of the child. Ends only by raising, as for a damaged file."""
        cache = self._worker.cache

        async def listen() -> NoReturn:
            while True:
                cache.hear(demand, Wish.read(self._folder.scratch))
                await asyncio.sleep(_SATED_SECONDS if cache.holds(demand.shards) else _WISH_SECONDS)

        # Two, so that the network is busy while a file is being synced and verified.
        fetchers = [cache.fetch_for_ever(demand, self._link) for _ in range(2)]
        return await race(listen(), *fetchers)

    async def _keep_lease(self) -> None:
        """Ends only by raising `AttemptOverError`. An outage, however long, stops nothing."""
        while True:
            system = await asyncio.to_thread(self._child.meter.sample) if self._child else {}
            beat = Heartbeat(system=system, peer=self._crew.own, stopping=self.stop.is_set())
            with suppress(TowerwatchError):
                reply = await self._link.heartbeat(beat)
                if reply.crew:
                    self._crew.hear(reply.crew)
                if reply.stop or (reply.crew and reply.crew.stopping):
                    self.stop.set()
            gathering = self.assignment.machines > 1 and self._child is None
            usual = min(1.0, self.assignment.lease_seconds / 5)
            await asyncio.sleep(_GATHERING_SECONDS if gathering else usual)

    def _log(self, outcome: Outcome) -> None:
        verb = "was interrupted" if outcome.outcome == "interrupted" else outcome.outcome
        self._logger.info(
            "%s %s%s", self._title, verb, f": {outcome.reason}" if outcome.reason else "."
        )
        if outcome.outcome in ("failed", "crashed"):  # The server keeps only a run's log.
            output = deaths.tail(self._folder.log)
            if output not in ("", outcome.reason):
                self._logger.info("Its last output:\n%s", output)
