"""Batches, loaded ahead in the background and cut into a shard for each tower."""

from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
import tensorflow as tf
from numpy.typing import NDArray

from towerwatch.spec.schema import ResolvedSpec
from towerwatch.spec.timeline import Position, batches
from towerwatch_worker.tasks.task import Signature, Task
from towerwatch_worker.training.order import epoch_order

_MOST_THREADS = 8


class Shard(NamedTuple):
    inputs: NDArray[Any]
    targets: NDArray[Any]
    own: NDArray[np.bool_]
    """Which rows count on this tower. Each example of the batch counts on exactly one."""


Batch = list[Shard]


def shard_signatures(signature: Signature, towers: int) -> Batch:
    return [Shard(*signature, tf.TensorSpec([None], tf.bool))] * towers


@dataclass(frozen=True)
class StepInput:
    """The examples of one update. All are loaded first, so that no wait falls inside a step."""

    batches: list[Batch]
    size: int
    ends_epoch: bool


class Feed:
    def __init__(self, task: Task, spec: ResolvedSpec, threads: int) -> None:
        self._task = task
        self._spec = spec
        self._threads = min(threads, _MOST_THREADS)
        self._pool = ThreadPoolExecutor(self._threads, thread_name_prefix="feed")

    def training(self, start: Position) -> Iterator[StepInput]:
        """What is left of the epoch at `start`."""
        spec, rest = self._spec, self._rest_of_epoch(start)
        usable = rest[: batches(spec, len(rest)) * spec.batch_size]
        loaded = self._pass(usable, spec.batch_size, start.epoch)
        for left in range(len(usable), 0, -spec.examples_per_step):
            size = min(left, spec.examples_per_step)
            yield StepInput(list(islice(loaded, batches(spec, size))), size, size == left)

    def validation(self) -> Iterator[Batch]:
        members = self._task.index.members("validation")
        return self._pass(members, self._spec.validation.batch_size, epoch=None)

    def sample(self, start: Position, count: int) -> NDArray[Any]:
        """The first inputs that training will see from `start` on."""
        rest = self._rest_of_epoch(start)
        self._task.records.expect(rest)
        return self._task.load(rest[:count], start.epoch)[0]

    def _rest_of_epoch(self, start: Position) -> NDArray[np.intp]:
        return epoch_order(self._task.index, self._spec.seed, start.epoch)[start.offset :]

    def _pass(self, indices: NDArray[np.intp], size: int, epoch: int | None) -> Iterator[Batch]:
        self._task.records.expect(indices)
        depth = max(self._threads, 0 if epoch is None else self._spec.optimizer.accumulate_steps)
        ahead: deque[Future[Batch]] = deque()
        for start in range(0, len(indices), size):
            ahead.append(self._pool.submit(self._load, indices[start : start + size], epoch))
            if len(ahead) > depth:
                yield ahead.popleft().result()
        while ahead:
            yield ahead.popleft().result()

    def _load(self, indices: NDArray[np.intp], epoch: int | None) -> Batch:
        towers, size = self._spec.towers, len(indices)
        if size >= towers:
            shares = np.array_split(indices, towers)
            shards = [Shard(*self._task.load(s, epoch), np.ones(len(s), bool)) for s in shares]
        else:
            # Some towers have nothing to do, yet must join in every all-reduce, and oneDNN's
            # convolution gives the wrong shape for an empty input. So each computes the whole
            # batch and counts its own part. Equal copies leave batch norm's moments as they are.
            examples = self._task.load(indices, epoch)
            shards = [Shard(*examples, np.arange(size) == tower) for tower in range(towers)]
        return shards
