"""Divide the cache among the running jobs: a pure function of their demands and its size."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import zip_longest

from towerwatch.wire.reports import BlobRef
from towerwatch_worker.child.wish import Wish


@dataclass(eq=False)
class Demand:
    """What one job would have in the cache."""

    inputs: Sequence[BlobRef]
    shards: Sequence[BlobRef]
    wish: Wish = field(default_factory=Wish)


def allot(demands: Sequence[Demand], capacity: int) -> dict[Demand, list[BlobRef]]:
    """The files to hold for each job, most urgent first. A file that jobs share counts once.

    What the jobs are reading is granted even beyond `capacity`, so none ever waits for another.
    They take turns at the room for what they will read next. The rest goes to whole data sets,
    the oldest job's first, so that those jobs need the server no more.
    """
    granted: dict[Demand, list[BlobRef]] = {demand: [] for demand in demands}
    counted: set[str] = set()
    room = capacity

    def grant(demand: Demand, files: Sequence[BlobRef], *, always: bool = False) -> bool:
        nonlocal room
        new = {file.sha256: file.size for file in files if file.sha256 not in counted}
        if not always and sum(new.values()) > max(room, 0):
            return False
        room -= sum(new.values())
        counted.update(new)
        granted[demand] += files
        return True

    for demand in demands:
        grant(demand, [*demand.inputs, *demand.wish.needed], always=True)
    for demand, file in _in_turns(demands):
        if not grant(demand, [file]):
            break
    for demand in demands:
        grant(demand, demand.shards)
    return granted


def _in_turns(demands: Sequence[Demand]) -> list[tuple[Demand, BlobRef]]:
    # The needed take turns too. Else opening a shard would win its job one more, at another's cost.
    queues = [[(d, file) for file in (*d.wish.needed, *d.wish.ahead)] for d in demands]
    return [turn for turns in zip_longest(*queues) for turn in turns if turn is not None]
