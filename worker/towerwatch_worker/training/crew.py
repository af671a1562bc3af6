"""What the machines of a run tell one another outside a step. For one machine it does nothing.

Every machine must make the same calls in the same order, and each call waits for them all.
"""

import json
from collections.abc import Mapping
from contextlib import suppress
from itertools import count
from typing import Any

import numpy as np
import safetensors.numpy
import tensorflow as tf
from numpy.typing import NDArray

from towerwatch_worker.child.context import Place
from towerwatch_worker.tasks.task import end_to_end

Arrays = Mapping[str, NDArray[Any]]

_GROUP = 1_000_000
"""A key for these collectives. The strategy counts its own up from 1."""


class Crew:
    def __init__(self, place: Place) -> None:
        self.rank = place.rank
        self.size = len(place.peers) or 1
        self._instances = count(1)

    def any(self, flag: bool) -> bool:
        return bool(self._gather(np.array([flag], np.int32)).any()) if self.size > 1 else flag

    def part(self) -> None:
        """Wait until all are done. One that left sooner would have the first ended as it saves."""
        with suppress(tf.errors.OpError):  # Those that have heard from all do not stay.
            self.any(flag=False)

    def each(self, value: Any) -> list[Any]:
        """Every machine's value, by rank. It travels as JSON."""
        return list(map(json.loads, self._exchange(json.dumps(value).encode())))

    def join(self, arrays: Arrays) -> Arrays:
        """The rows of all the machines' arrays, end to end. One that has no rows may pass none."""
        if self.size == 1:
            return arrays
        dense = {name: np.ascontiguousarray(array) for name, array in arrays.items()}
        return end_to_end(
            map(safetensors.numpy.load, self._exchange(safetensors.numpy.save(dense)))
        )

    def of_first(self, arrays: Arrays) -> Arrays:
        """The first machine's, in place of those given, which must have the same shapes."""
        if self.size == 1:
            return arrays
        return {name: self._broadcast(array) for name, array in arrays.items()}

    def _exchange(self, data: bytes) -> list[bytes]:
        if self.size == 1:
            return [data]
        lengths = self._gather(np.array([len(data)], np.int64))[:, 0]
        rows = self._gather(_words(data, lengths.max()))
        return [row.tobytes()[:length] for row, length in zip(rows, lengths, strict=True)]

    def _gather(self, row: NDArray[Any]) -> NDArray[Any]:
        return self._collective(tf.raw_ops.CollectiveGatherV2, input=row[None], ordering_token=[])

    def _broadcast(self, array: NDArray[Any]) -> NDArray[Any]:
        words = _words(array.tobytes(), array.nbytes)
        if self.rank == 0:
            self._collective(tf.raw_ops.CollectiveBcastSendV2, input=words)
            return array
        words = self._collective(tf.raw_ops.CollectiveBcastRecvV2, shape=words.shape, T=tf.int64)
        return np.frombuffer(words, array.dtype, array.size).reshape(array.shape)

    def _collective(self, operation: Any, **arguments: Any) -> NDArray[Any]:
        keys = {"group_key": _GROUP, "instance_key": next(self._instances)}
        with tf.device("/device:CPU:0"):
            return np.asarray(operation(group_size=self.size, **keys, **arguments))


def _words(data: bytes, length: int) -> NDArray[np.int64]:
    """Padded past `length` bytes, since collectives take no bytes and nothing empty."""
    return np.frombuffer(data.ljust(length // 8 * 8 + 8, b"\0"), np.int64)
