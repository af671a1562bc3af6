"""One update over all towers, with the statistics of a log point where they are asked for.

Those are branches of the one graph. A second graph would take as long again to trace, which for a
large model is many seconds, and might round differently.
"""

from dataclasses import dataclass
from typing import Any, get_args

import numpy as np
import tensorflow as tf
from numpy.typing import NDArray

from towerwatch.spec.schema import ResolvedSpec
from towerwatch.wire.weight_stats import Statistic
from towerwatch_worker.tasks.task import Task
from towerwatch_worker.training.accumulator import Accumulator
from towerwatch_worker.training.feed import Shard, StepInput, shard_signatures
from towerwatch_worker.training.network import Network
from towerwatch_worker.training.optimizer import Optimizer
from towerwatch_worker.training.randomness import Stream, generator
from towerwatch_worker.training.towers import Towers
from towerwatch_worker.training.watch import Watch, activation_sums, norms

_LEAST_NORMALIZER = 1e-20
"""Focal weights can all be zero. The gradient is then zero too, and must stay so."""


@dataclass(frozen=True)
class StepResult:
    sums: dict[str, float]
    """The loss and the task's training metrics, each added up over the step's examples."""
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
        self._summed = ("normalizer", "loss", *task.training_metrics)
        self._accumulator = None
        if spec.optimizer.accumulate_steps > 1:
            with towers.strategy.scope():
                self._accumulator = Accumulator(network.trainable.values())

        scalar, sums = tf.TensorSpec([], tf.float32), tf.TensorSpec([len(self._summed)], tf.float32)
        seeds = tf.TensorSpec([towers.count, len(network.seeds), 2], tf.int64)
        signature = [shard_signatures(task.signature, towers.count), seeds, sums, scalar, scalar]
        self._gather = tf.function(self._accumulate, signature, autograph=False)
        flag = tf.TensorSpec([], tf.bool)
        self._update = tf.function(self._step, [*signature, scalar, flag], autograph=False)

    def __call__(
        self, examples: StepInput, step: int, rate: float, loss_scale: float, *, watched: bool
    ) -> StepResult:
        scalars = np.array([examples.size, loss_scale, rate], np.float32)
        sums = np.zeros(len(self._summed), np.float32)
        *earlier, last = ((batch, self._seeds(step, n)) for n, batch in enumerate(examples.batches))
        for batch in earlier:
            sums = self._gather(*batch, sums, *scalars[:2])
        totals, applied, statistics = self._update(*last, sums, *scalars, np.bool_(watched))
        return StepResult(
            dict(zip(self._summed[1:], totals.numpy()[1:].tolist(), strict=True)),
            bool(applied),
            {name: row.numpy().tolist() for name, row in statistics.items() if watched},
        )

    def _seeds(self, step: int, batch: int) -> NDArray[np.int64]:
        """Left to themselves, all towers would draw the same dropout mask."""
        shape = (self._towers.count, len(self._network.seeds), 2)
        return generator(Stream.LAYERS, self._spec.seed, step, batch).integers(2**30, size=shape)

    def _accumulate(
        self,
        shards: list[Shard],
        seeds: tf.Tensor,
        earlier: tf.Tensor,
        size: tf.Tensor,
        loss_scale: tf.Tensor,
    ) -> tf.Tensor:
        def on_tower(*arguments: Any) -> tf.Tensor:
            assert self._accumulator is not None
            gradients, sums, _ = self._compute(*arguments)
            self._accumulator.add(gradients)
            return sums

        shared = size, loss_scale, tf.constant(value=False)
        arguments = [(shard, seeds[n], *shared) for n, shard in enumerate(shards)]
        return earlier + self._towers.sum(self._towers.run(on_tower, arguments))

    def _step(
        self,
        shards: list[Shard],
        seeds: tf.Tensor,
        earlier: tf.Tensor,
        size: tf.Tensor,
        loss_scale: tf.Tensor,
        rate: tf.Tensor,
        watched: tf.Tensor,
    ) -> tuple[tf.Tensor, tf.Tensor, dict[Statistic, tf.Tensor]]:
        def on_tower(*arguments: Any) -> Any:
            gradients, sums, activations = self._compute(*arguments)
            if self._accumulator:
                gradients = self._accumulator.drain(gradients)
            return gradients, sums, activations

        towers = self._towers
        arguments = [(shard, seeds[n], size, loss_scale, watched) for n, shard in enumerate(shards)]
        gradients, sums, activations = towers.run(on_tower, arguments)
        gradients = self._optimizer.all_reduce(gradients)
        sums = earlier + towers.sum(sums)

        # Only now is the normalizer known for all towers and batches. Mostly it equals `size`.
        normalizer, loss, *_ = tf.unstack(sums)
        factor = size / tf.maximum(normalizer, _LEAST_NORMALIZER)
        gradient_norms = factor * norms([towers.first(gradient) for gradient in gradients])
        norm = tf.norm(gradient_norms)
        finite = tf.math.is_finite(loss) & tf.math.is_finite(norm)
        blanks = [tf.zeros([0])] * len(gradients)
        before = tf.nest.flatten(tf.cond(watched, self._watch.read_weights, lambda: blanks))
        tf.cond(finite, lambda: self._optimizer.apply(gradients, factor, norm, rate), lambda: None)
        activations = towers.sum(activations)
        statistics = tf.cond(
            watched,
            lambda: self._watch.measure(before, gradient_norms, activations),
            lambda: dict.fromkeys(get_args(Statistic), tf.zeros([0])),
        )
        return sums, finite, statistics

    def _compute(self, *arguments: Any) -> Any:
        if self._spec.xla:
            return tf.function(self._differentiate, jit_compile=True, autograph=False)(*arguments)
        return self._differentiate(*arguments)

    def _differentiate(
        self,
        shard: Shard,
        seeds: tf.Tensor,
        size: tf.Tensor,
        loss_scale: tf.Tensor,
        watched: tf.Tensor,
    ) -> tuple[list[tf.Tensor], tf.Tensor, tf.Tensor]:
        for n, state in enumerate(self._network.seeds):
            state.assign(seeds[n])
        with tf.GradientTape() as tape:
            outputs, activations = self._network.forward(shard.inputs)
            figures = self._task.measure(outputs, shard.inputs, shard.targets)
            sums = {
                name: tf.reduce_sum(tf.where(shard.own, figures[name], 0.0))
                for name in self._summed
            }
            # Over the whole step, not this shard: the sum of all is then the mean's gradient.
            objective = sums["loss"] / size * loss_scale
        weights = [weight.value for weight in self._network.trainable.values()]
        scaled = tape.gradient(objective, weights, unconnected_gradients="zero")
        gradients = [gradient / loss_scale for gradient in scaled]
        # Summed here, since XLA would have to keep in memory every activation that it returned.
        blank = tf.zeros([len(activations), 3])
        seen = tf.cond(watched, lambda: activation_sums(activations), lambda: blank)
        return gradients, tf.stack(list(sums.values())), seen
