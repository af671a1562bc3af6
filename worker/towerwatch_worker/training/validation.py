"""Score the model as it will be exported, on every validation example once."""

import threading
from collections import defaultdict

import numpy as np
import tensorflow as tf

from towerwatch_worker.child.context import JobInterruptedError
from towerwatch_worker.tasks.task import Evaluation, Task
from towerwatch_worker.training.feed import Feed, shard_signatures
from towerwatch_worker.training.network import Network
from towerwatch_worker.training.towers import Towers


class Validation:
    def __init__(self, task: Task, network: Network, feed: Feed, towers: Towers) -> None:
        self._task = task
        self._network = network
        self._feed = feed
        self._measure = tf.function(
            lambda shards: towers.join(towers.run(self._on_tower, shards)),
            [shard_signatures(task.validation_signature, towers.count)],
            autograph=False,
        )

    def __call__(self, stop: threading.Event) -> Evaluation | None:
        """None if `stop` was set before the last batch began."""
        self._network.refresh_twin()
        columns = defaultdict(list)
        try:
            for batch in self._feed.validation():
                if stop.is_set():
                    return None
                for name, figures in self._measure(batch).items():
                    columns[name].append(figures.numpy())
        except JobInterruptedError:  # The feed was waiting for a shard.
            return None
        return self._task.evaluate({name: np.concatenate(parts) for name, parts in columns.items()})

    def _on_tower(
        self, inputs: tf.Tensor, targets: tf.Tensor, own: tf.Tensor
    ) -> dict[str, tf.Tensor]:
        figures = self._task.judge(self._network.twin.model, inputs, targets)
        return {name: tf.boolean_mask(rows, own) for name, rows in figures.items()}
