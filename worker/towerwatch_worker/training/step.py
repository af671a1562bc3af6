"""One update over all towers, traced twice: plain, and with the statistics of a log point."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import tensorflow as tf

from towerwatch.spec.schema import ResolvedSpec
from towerwatch.wire.weight_stats import Statistic
from towerwatch_worker.tasks.task import Task
from towerwatch_worker.training.feed import Batch, Shard, shard_signatures
from towerwatch_worker.training.network import Network
from towerwatch_worker.training.optimizer import Optimizer
from towerwatch_worker.training.randomness import Stream, generator
from towerwatch_worker.training.towers import Towers
from towerwatch_worker.training.watch import Watch, activation_sums, norms

_Tensors = dict[str, tf.Tensor]


@dataclass(frozen=True)
class StepResult:
    sums: dict[str, float]
    """The loss and the task's training metrics, each added up over the batch."""
    applied: bool
    """False when the loss or the gradient was not finite. The weights are then as they were."""
    statistics: dict[Statistic, list[float]]


class Step:
    def __init__(
        self,
        spec: ResolvedSpec,
        task: Task,
        network: Network,
        optimizer: Optimizer,
        watch: Watch,
        towers: Towers,
    ) -> None:
        self._spec = spec
        self._task = task
        self._network = network
        self._optimizer = optimizer
        self._watch = watch
        self._towers = towers
        scalar = tf.TensorSpec([], tf.float32)
        seeds = tf.TensorSpec([towers.count, len(network.seeds), 2], tf.int64)
        signature = [shard_signatures(task, towers.count), seeds, scalar, scalar, scalar]
        self._variants = {
            watched: tf.function(partial(self._step, watched), signature, autograph=False)
            for watched in (False, True)
        }

    def is_traced(self, *, watched: bool) -> bool:
        """The first call of each variant takes seconds."""
        return bool(self._variants[watched].experimental_get_tracing_count())

    def __call__(
        self, batch: Batch, step: int, rate: float, loss_scale: float, *, watched: bool
    ) -> StepResult:
        # Left to themselves, all towers would draw the same dropout mask.
        shape = (self._towers.count, len(self._network.seeds), 2)
        seeds = generator(Stream.LAYERS, self._spec.seed, step).integers(2**30, size=shape)
        scalars = np.array([batch.size, rate, loss_scale], np.float32)
        sums, applied, statistics = self._variants[watched](batch.shards, seeds, *scalars)
        return StepResult(
            {name: float(total) for name, total in sums.items()},
            bool(applied),
            {name: values.numpy().tolist() for name, values in statistics.items()},
        )

    def _step(
        self,
        watched: bool,
        shards: list[Shard],
        seeds: tf.Tensor,
        size: tf.Tensor,
        rate: tf.Tensor,
        loss_scale: tf.Tensor,
    ) -> tuple[_Tensors, tf.Tensor, dict[Statistic, tf.Tensor]]:
        towers = self._towers
        arguments = [(shard, seeds[n], size, loss_scale) for n, shard in enumerate(shards)]
        gradients, sums, activations = towers.run(self._on_tower, arguments)
        gradients = self._optimizer.all_reduce(gradients)
        sums = towers.sum(sums)

        gradient_norms = norms([towers.first(gradient) for gradient in gradients])
        norm = tf.norm(gradient_norms)
        finite = tf.math.is_finite(sums["loss"]) & tf.math.is_finite(norm)
        before = self._watch.read_weights() if watched else []
        tf.cond(finite, lambda: self._optimizer.apply(gradients, norm, rate), lambda: None)
        if not watched:
            return sums, finite, {}
        return sums, finite, self._watch.measure(before, gradient_norms, towers.sum(activations))

    def _on_tower(self, *arguments: Any) -> Any:
        if self._spec.xla:
            return tf.function(self._differentiate, jit_compile=True, autograph=False)(*arguments)
        return self._differentiate(*arguments)

    def _differentiate(
        self, shard: Shard, seeds: tf.Tensor, size: tf.Tensor, loss_scale: tf.Tensor
    ) -> tuple[list[tf.Tensor], _Tensors, tf.Tensor]:
        for n, state in enumerate(self._network.seeds):
            state.assign(seeds[n])
        with tf.GradientTape() as tape:
            outputs, activations = self._network.forward(shard.inputs)
            figures = self._task.measure(outputs, shard.targets)
            sums = {
                name: tf.reduce_sum(tf.where(shard.own, figures[name], 0.0))
                for name in ("loss", *self._task.training_metrics)
            }
            # Over the whole batch, not this shard: the towers' sum is then the mean's gradient.
            objective = sums["loss"] / size * loss_scale
        scaled = tape.gradient(objective, list(self._network.trainable.values()))
        # The plain variant drops the activations' sums, and TensorFlow prunes them. XLA keeps
        # them, so that both variants compile alike and watching never changes a rounding.
        return [gradient / loss_scale for gradient in scaled], sums, activation_sums(activations)
