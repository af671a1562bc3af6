"""This machine's share of each batch, loaded ahead and cut into a shard for each tower."""

from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
import tensorflow as tf
from numpy.typing import NDArray
from PIL import Image

from towerwatch.spec.schema import ResolvedSpec
from towerwatch.spec.timeline import Position, batches
from towerwatch_worker.tasks.task import Examples, Signature, Task
from towerwatch_worker.training.order import epoch_order
from towerwatch_worker.training.towers import Towers

_MOST_THREADS = 8


class Shard(NamedTuple):
    inputs: Any
    targets: Any
    own: NDArray[np.bool_]
    """Which rows count on this tower. Each example of the batch counts on exactly one."""


Batch = list[Shard]
_Share = tuple[NDArray[np.intp], NDArray[np.bool_]]
"""The rows of a batch that a tower takes, and which of those are its own."""


def shard_signatures(signature: Signature, towers: int) -> Batch:
    rows = tf.nest.flatten(signature)[0].shape[:1]
    return [Shard(*signature, tf.TensorSpec(rows, tf.bool))] * towers


def shared_out(examples: Examples, signature: Signature, towers: int) -> Batch:
    """For validation."""
    size = len(tf.nest.flatten(examples)[0])
    return _cut(examples, _shares(size, signature, towers, training=False))


def _cut(examples: Examples, shares: list[_Share]) -> Batch:
    arrays = tf.nest.flatten(examples)
    return [
        Shard._make([*tf.nest.pack_sequence_as(examples, [array[rows] for array in arrays]), own])
        for rows, own in shares
    ]


def _shares(size: int, signature: Signature, towers: int, *, training: bool) -> list[_Share]:
    fixed = tf.nest.flatten(signature)[0].shape[0]
    if size < towers and not training:
        fixed = fixed or 1
    if fixed:
        places = np.arange(towers * fixed).reshape(fixed, towers).T
        return [(rows % size, rows < size) for rows in places]
    if size < towers:
        # Some towers have nothing to do, yet must join in every all-reduce, and oneDNN's
        # convolution gives the wrong shape for an empty input. So each computes the whole
        # batch and counts its own part. Equal copies leave batch norm's moments as they are.
        return [(np.arange(size), np.arange(size) == tower) for tower in range(towers)]
    return [(rows, rows < size) for rows in np.array_split(np.arange(size), towers)]


class TrainingBatch(NamedTuple):
    shards: Batch
    """For this machine's towers."""
    indices: NDArray[np.intp]
    """In the data set, of every tower's rows end to end. -1 for one that is not its tower's own."""


class _Layout(NamedTuple):
    """How a batch of some size is shared out."""

    read: NDArray[np.intp]
    """The rows that this machine reads."""
    here: list[_Share]
    """Of those, for its towers."""
    everywhere: list[_Share]


@dataclass(frozen=True)
class StepInput:
    """The examples of one update. All are loaded first, so that no wait falls inside a step."""

    batches: list[TrainingBatch]
    size: int
    ends_epoch: bool


class Feed:
    def __init__(self, task: Task, spec: ResolvedSpec, towers: Towers, threads: int) -> None:
        self._task = task
        self._spec = spec
        self._towers = towers
        self._layout = cache(self._lay_out)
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

    def sample(self, start: Position, count: int) -> Image.Image:
        """The first examples that training will see from `start` on."""
        rest = self._rest_of_epoch(start)
        self._task.records.expect(rest)
        return self._task.depict(rest[:count], start.epoch)

    def _rest_of_epoch(self, start: Position) -> NDArray[np.intp]:
        return epoch_order(self._task.index, self._spec.seed, start.epoch)[start.offset :]

    def _pass(self, indices: NDArray[np.intp], size: int, epoch: int) -> Iterator[TrainingBatch]:
        whole = [indices[start : start + size] for start in range(0, len(indices), size)]
        read = [batch[self._layout(len(batch)).read] for batch in whole]
        self._task.records.expect(np.concatenate([indices[:0], *read]))
        depth = max(self._threads, self._spec.optimizer.accumulate_steps)
        ahead: deque[Future[TrainingBatch]] = deque()
        for batch in whole:
            ahead.append(self._pool.submit(self._load, batch, epoch))
            if len(ahead) > depth:
                yield ahead.popleft().result()
        while ahead:
            yield ahead.popleft().result()

    def _load(self, indices: NDArray[np.intp], epoch: int) -> TrainingBatch:
        layout = self._layout(len(indices))
        shards = _cut(self._task.load(indices[layout.read], epoch), layout.here)
        placed = [np.where(own, indices[rows], -1) for rows, own in layout.everywhere]
        return TrainingBatch(shards, np.concatenate(placed))

    def _lay_out(self, size: int) -> _Layout:
        shares = _shares(size, self._task.signature, self._spec.all_towers, training=True)
        here = self._towers.here(shares)
        read = np.unique(np.concatenate([rows for rows, _ in here]))
        return _Layout(read, [(np.searchsorted(read, rows), own) for rows, own in here], shares)
