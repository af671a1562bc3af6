"""Score the model as it will be exported, on every validation example once.

Each machine takes a run of the examples to itself, and all then sum up the same figures.
"""

import math
from typing import Any

import numpy as np
import tensorflow as tf
from numpy.typing import NDArray

from towerwatch.spec.schema import ResolvedSpec
from towerwatch_worker.child.context import JobContext, JobInterruptedError
from towerwatch_worker.tasks.task import Evaluation, Examples, Figures, Task
from towerwatch_worker.training.feed import shard_signatures, shared_out
from towerwatch_worker.training.network import Network
from towerwatch_worker.training.towers import Towers


class Validation:
    def __init__(
        self, spec: ResolvedSpec, task: Task, network: Network, towers: Towers, context: JobContext
    ) -> None:
        self._batch_size = math.ceil(spec.validation.batch_size / spec.machines)
        self._task = task
        self._network = network
        self._towers = towers
        self._context = context
        self._measure = tf.function(
            lambda shards: towers.join(towers.run(self._on_tower, shards)),
            [shard_signatures(task.validation_signature, towers.count)],
            autograph=False,
        )

    def __call__(self) -> Evaluation | None:
        """None if a stop came before the last batch began."""
        crew = self._towers.crew
        self._network.twin.load(crew.of_first(self._network.arrays()))
        members = np.array_split(self._task.index.members("validation"), crew.size)[crew.rank]
        figures = self._score(members) if len(members) else {}
        if crew.any(figures is None):
            return None
        return self._task.sum_up(crew.join(figures or {}))

    def _score(self, members: NDArray[np.intp]) -> Figures | None:
        threads = self._context.devices.threads
        try:
            return self._task.score(self._judge, members, self._batch_size, threads)
        except JobInterruptedError:
            return None

    def _judge(self, examples: Examples) -> dict[str, NDArray[Any]]:
        if self._context.stop.is_set():
            raise JobInterruptedError
        signature, towers = self._task.validation_signature, self._towers.count
        figures = self._measure(shared_out(examples, signature, towers))
        return {name: rows.numpy() for name, rows in figures.items()}

    def _on_tower(self, inputs: Any, targets: Any, own: tf.Tensor) -> dict[str, tf.Tensor]:
        figures = self._task.judge(self._network.judged, inputs, targets)
        return {name: tf.boolean_mask(rows, own) for name, rows in figures.items()}
