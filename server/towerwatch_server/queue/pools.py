"""A pool is one worker's units of one sort: its GPUs, its CPU slots, or a slot for one kind."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from towerwatch_server.queue.model import Demand, Holder, Machine

Sort = Literal["gpu", "cpu", "import", "predict"]


@dataclass
class Pool:
    """Placement hands out `free` and `holders` as it goes down the queue."""

    machine: Machine
    sort: Sort
    capacity: int
    free: list[int]
    holders: list[Holder]
    blocked: list[Demand] = field(default_factory=list)
    """The jobs so far that fit this pool, and must wait for it to empty."""

    def need(self, job: Demand) -> int:
        return job.towers if self.sort == "gpu" else 1

    def take(self, count: int) -> list[int]:
        taken, self.free = self.free[:count], self.free[count:]
        return taken

    def release(self, holder: Holder) -> int:
        """How many units would be free to use once `holder` has stopped."""
        if self.sort == "gpu":
            return sum(gpu not in self.machine.unavailable for gpu in holder.gpus)
        return 1


def own_slot(job: Demand) -> Sort | None:
    """These are short, and someone is waiting for them, so they queue behind no other kind."""
    return job.kind if job.kind == "import" or job.kind == "predict" else None


def sort_held(holder: Holder) -> Sort:
    return own_slot(holder.job) or ("gpu" if holder.gpus else "cpu")


def pools_of(machine: Machine, running: Sequence[Holder]) -> list[Pool]:
    here = [holder for holder in running if holder.machine == machine.id]

    def held(sort: Sort) -> list[Holder]:
        return [holder for holder in here if sort_held(holder) == sort]

    def slots(sort: Sort, count: int) -> Pool:
        return Pool(machine, sort, count, list(range(count - len(held(sort)))), held(sort))

    usable = [gpu for gpu in machine.gpus if gpu not in machine.unavailable]
    free = [gpu for gpu in usable if not any(gpu in holder.gpus for holder in here)]
    gpus = Pool(machine, "gpu", len(usable), free, held("gpu"))
    return [gpus, slots("cpu", machine.cpu_slots), slots("import", 1), slots("predict", 1)]
