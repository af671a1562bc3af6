"""Score the model as it will be exported, on every validation example once."""

from typing import Any

import tensorflow as tf
from numpy.typing import NDArray

from towerwatch_worker.child.context import JobContext, JobInterruptedError
from towerwatch_worker.tasks.task import Evaluation, Examples, Task
from towerwatch_worker.training.feed import shard_signatures, shared_out
from towerwatch_worker.training.network import Network
from towerwatch_worker.training.towers import Towers


class Validation:
    def __init__(self, task: Task, network: Network, towers: Towers, context: JobContext) -> None:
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
        self._network.refresh_twin()
        try:
            return self._task.validate(self._judge, self._context.devices.threads)
        except JobInterruptedError:
            return None

    def _judge(self, examples: Examples) -> dict[str, NDArray[Any]]:
        if self._context.stop.is_set():
            raise JobInterruptedError
        signature, towers = self._task.validation_signature, self._towers.count
        figures = self._measure(shared_out(examples, signature, towers, training=False))
        return {name: rows.numpy() for name, rows in figures.items()}

    def _on_tower(self, inputs: Any, targets: Any, own: tf.Tensor) -> dict[str, tf.Tensor]:
        figures = self._task.judge(self._network.judged, inputs, targets)
        return {name: tf.boolean_mask(rows, own) for name, rows in figures.items()}
