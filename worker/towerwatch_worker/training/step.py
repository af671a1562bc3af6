"""One update over all towers, with the statistics of a log point where they are asked for.

Those are branches of the one graph. A second graph would take as long again to trace, which for a
large model is many seconds, and might round differently.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import tensorflow as tf
from numpy.typing import NDArray

from towerwatch.formats.example_table import Column
from towerwatch.spec.schema import ResolvedSpec
from towerwatch_worker.tasks.task import Task
from towerwatch_worker.training.accumulator import Accumulator
from towerwatch_worker.training.feed import Shard, StepInput, shard_signatures
from towerwatch_worker.training.network import Network
from towerwatch_worker.training.optimizer import Optimizer
from towerwatch_worker.training.towers import Towers
from towerwatch_worker.training.watch import BY_EXAMPLE, Sight, Watch, norms

_LEAST_NORMALIZER = 1e-20
"""Focal weights can all be zero. The gradient is then zero too, and must stay so."""

_Rows = dict[Column, tf.Tensor]


@dataclass(frozen=True)
class StepResult:
    sums: dict[str, float]
    """The loss and the task's training metrics, each added up over the step's examples."""
    rows: list[dict[Column, NDArray[Any]]]
    """For each batch, the figures to record. They go with its `indices`."""
    applied: bool
    """False when the loss or the gradient was not finite. The weights are then as they were."""
    sight: Sight
    """Blank unless the step was watched, but for every trainable tensor's `gradient_norms`."""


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
        seeds = network.seeds_signature
        signature = [shard_signatures(task.signature, towers.count), seeds, sums, scalar, scalar]
        self._gather = tf.function(self._accumulate, signature, autograph=False)
        flag = tf.TensorSpec([], tf.bool)
        self._update = tf.function(self._step, [*signature, scalar, flag], autograph=False)

    def __call__(
        self, examples: StepInput, step: int, rate: float, loss_scale: float, *, watched: bool
    ) -> StepResult:
        scalars = np.array([examples.size, loss_scale, rate], np.float32)
        sums, rows = np.zeros(len(self._summed), np.float32), []
        *earlier, last = (
            (batch.shards, self._towers.here(self._network.seeds(step, n)))
            for n, batch in enumerate(examples.batches)
        )
        for batch in earlier:
            sums, of_batch = self._gather(*batch, sums, *scalars[:2])
            rows.append(of_batch)
        totals, of_batch, applied, sight = self._update(*last, sums, *scalars, np.bool_(watched))
        if watched:
            sight |= self._of_all_machines({name: sight[name] for name in BY_EXAMPLE})
        return StepResult(
            dict(zip(self._summed[1:], totals.numpy()[1:].tolist(), strict=True)),
            [self._of_all_machines(part) for part in (*rows, of_batch)],
            bool(applied),
            sight,
        )

    def _of_all_machines(self, rows: Mapping[Any, tf.Tensor]) -> dict[Any, NDArray[Any]]:
        arrays = {name: one.numpy() for name, one in rows.items()}
        return dict(self._towers.crew.join(arrays)) if arrays else {}

    def _accumulate(
        self,
        shards: list[Shard],
        seeds: tf.Tensor,
        earlier: tf.Tensor,
        size: tf.Tensor,
        loss_scale: tf.Tensor,
    ) -> tuple[tf.Tensor, _Rows]:
        def on_tower(*arguments: Any) -> tuple[tf.Tensor, _Rows]:
            assert self._accumulator is not None
            gradients, sums, rows, _ = self._compute(*arguments)
            self._accumulator.add(gradients)
            return sums, rows

        shared = size, loss_scale, tf.constant(value=False)
        arguments = [(shard, seeds[n], *shared) for n, shard in enumerate(shards)]
        sums, rows = self._towers.run(on_tower, arguments)
        return earlier + self._towers.sum(sums), self._towers.join(rows)

    def _step(
        self,
        shards: list[Shard],
        seeds: tf.Tensor,
        earlier: tf.Tensor,
        size: tf.Tensor,
        loss_scale: tf.Tensor,
        rate: tf.Tensor,
        watched: tf.Tensor,
    ) -> tuple[tf.Tensor, _Rows, tf.Tensor, Sight]:
        def on_tower(*arguments: Any) -> Any:
            gradients, *rest = self._compute(*arguments)
            return self._accumulator.drain(gradients) if self._accumulator else gradients, *rest

        towers, watch = self._towers, self._watch
        arguments = [(shard, seeds[n], size, loss_scale, watched) for n, shard in enumerate(shards)]
        gradients, sums, rows, outputs = towers.run(on_tower, arguments)
        gradients = self._optimizer.all_reduce(gradients)
        sums = earlier + towers.sum(sums)

        # Only now is the normalizer known for all towers and batches. Mostly it equals `size`.
        normalizer, loss, *_ = tf.unstack(sums)
        factor = size / tf.maximum(normalizer, _LEAST_NORMALIZER)
        summed = [towers.first(gradient) for gradient in gradients]
        gradient_norms = factor * norms(summed)
        norm = tf.norm(gradient_norms)
        finite = tf.math.is_finite(loss) & tf.math.is_finite(norm)
        before = watch.weights_if(watched)
        tf.cond(finite, lambda: self._optimizer.apply(gradients, factor, norm, rate), lambda: None)
        update = watch.look_at_update(watched, before, summed, gradient_norms, factor)
        sight = {**towers.join(outputs), **update, "gradient_norms": gradient_norms}
        return sums, towers.join(rows), finite, sight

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
    ) -> tuple[list[tf.Tensor], tf.Tensor, _Rows, Sight]:
        self._network.reseed(seeds)
        with tf.GradientTape() as tape:
            outputs, taps = self._watch.probe.forward(shard.inputs)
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
        rows = {name: figures[name] for name in self._task.columns["train"]}
        # Boiled down here, since XLA would have to keep in memory every output that it returned.
        seen = self._watch.look_at_outputs(watched, taps, tf.size(shard.own))
        return gradients, tf.stack(list(sums.values())), rows, seen
