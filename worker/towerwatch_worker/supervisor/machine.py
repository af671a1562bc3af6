"""The worker's cores and GPUs, and their division among its jobs."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager

from towerwatch.wire.protocol import Assignment
from towerwatch.wire.queue import Gpu
from towerwatch_worker.child.context import Devices
from towerwatch_worker.supervisor import nvml
from towerwatch_worker.supervisor.cores import usable_cores
from towerwatch_worker.supervisor.settings import WorkerSettings


class GpuTakenError(Exception):
    """Someone outside the queue took a GPU between the worker's last look and the job's start."""


class Machine:
    def __init__(self, gpus: Sequence[Gpu], settings: WorkerSettings) -> None:
        self._gpus = {gpu.index: gpu for gpu in gpus}
        self._locks = {gpu.index: asyncio.Lock() for gpu in gpus}
        self._settings = settings

    async def survey(self) -> list[Gpu]:
        """The GPUs as the queue should see them now."""
        return [
            gpu.model_copy(update={"unavailable": gpu.unavailable or await self._stranger(gpu)})
            for gpu in self._gpus.values()
        ]

    def gpus_of(self, assignment: Assignment) -> list[Gpu]:
        return [self._gpus[index] for index in assignment.gpus]

    def share_of(self, assignment: Assignment) -> Devices:
        gpus, fraction = self.gpus_of(assignment), self._settings.gpu_memory_fraction
        if self._settings.once or assignment.job.kind in ("import", "predict"):
            threads = usable_cores()
        elif gpus:
            threads = max(1, usable_cores() * len(gpus) // len(self._gpus))
        else:
            threads = max(1, usable_cores() // max(1, self._settings.cpu_slots))
        if not gpus:
            return Devices(threads=threads)
        smallest = min(gpu.memory_bytes for gpu in gpus)
        return Devices(
            gpus=len(gpus),
            gpu_memory_mb=None if fraction is None else int(smallest * fraction) >> 20,
            threads=threads,
        )

    @asynccontextmanager
    async def occupied(self, gpus: Sequence[Gpu]) -> AsyncIterator[None]:
        """The server may reassign a GPU before this worker has heard that its last job is over."""
        async with AsyncExitStack() as stack:
            for index in sorted(gpu.index for gpu in gpus):
                await stack.enter_async_context(self._locks[index])
            for gpu in gpus:
                if reason := await asyncio.to_thread(nvml.stranger_on, gpu):
                    raise GpuTakenError(f"GPU {gpu.index} was found to be {reason}.")
            yield

    async def _stranger(self, gpu: Gpu) -> str | None:
        # Inside a container NVML's process ids are the host's, so ours cannot be told from others.
        if self._locks[gpu.index].locked():
            return None
        async with self._locks[gpu.index]:
            return await asyncio.to_thread(nvml.stranger_on, gpu)
