"""One update over all towers. Taking it waits for no result: `read` does.

The activations of a log point are a branch of the one graph. A second graph would take as long
again to trace, which for a large model is many seconds, and might round differently.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import tensorflow as tf
from numpy.typing import NDArray

from towerwatch.formats.example_table import Column
from towerwatch.spec.schema import ResolvedSpec
from towerwatch_worker.tasks.task import Task
from towerwatch_worker.training import guard
from towerwatch_worker.training.accumulator import Accumulator
from towerwatch_worker.training.feed import Shard, StepInput, shard_signatures
from towerwatch_worker.training.graphs import as_graph
from towerwatch_worker.training.network import Network
from towerwatch_worker.training.optimizer import Optimizer
from towerwatch_worker.training.progress import LossScale
from towerwatch_worker.training.towers import Towers
from towerwatch_worker.training.watch import Sight, Watch, norms

_LEAST_NORMALIZER = 1e-20
"""Focal weights can all be zero. The gradient is then zero too, and must stay so."""

_Rows = dict[Column, tf.Tensor]


class Taken(NamedTuple):
    """What a step leaves on the device, which may still be computing it."""

    sums: tf.Tensor
    rows: list[_Rows]
    guard: tf.Tensor
    gradient_norms: tf.Tensor


@dataclass(frozen=True)
class StepResult:
    sums: dict[str, float]
    """The loss and the task's training metrics, each added up over the step's examples."""
    rows: list[dict[Column, NDArray[Any]]]
    """For each batch, the figures to record. They go with its `indices`."""
    sound: bool
    """False if the run cannot go on. The weights are then as the first such step met them."""
    loss_scale: LossScale | None
    """For the next step."""
    gradient_norms: tf.Tensor
    """Of each trainable tensor."""


class Step:
    def __init__(
        self,
        spec: ResolvedSpec,
        task: Task,
        network: Network,
        optimizer: Optimizer,
        watch: Watch,
        towers: Towers,
        loss_scale: LossScale | None,
    ) -> None:
        self._spec = spec
        self._task = task
        self._network = network
        self._optimizer = optimizer
        self._watch = watch
        self._towers = towers
        self._scaled = loss_scale is not None
        self._guard = guard.at_start(loss_scale)
        self._summed = ("normalizer", "loss", *task.training_metrics)
        self._zeros = tf.zeros(len(self._summed))
        self._accumulator = None
        if spec.optimizer.accumulate_steps > 1:
            with towers.strategy.scope():
                self._accumulator = Accumulator(network.trainable.values())

        scalar, sums = tf.TensorSpec([], tf.float32), tf.TensorSpec.from_tensor(self._zeros)
        shards, flag = shard_signatures(task.signature, towers.count), tf.TensorSpec([], tf.bool)
        signature = [shards, network.seeds_signature, sums, scalar, guard.SIGNATURE]
        self._gather = as_graph(self._accumulate, signature)
        self._update = as_graph(self._step, [*signature, scalar, flag])

    def __call__(
        self, examples: StepInput, step: int, rate: float, *, watched: bool
    ) -> tuple[Taken, Sight | None]:
        shared, sums, rows = (np.float32(examples.size), self._guard), self._zeros, []
        *earlier, last = (
            (batch.shards, self._towers.here(self._network.seeds(step, n)))
            for n, batch in enumerate(examples.batches)
        )
        for batch in earlier:
            sums, of_batch = self._gather(*batch, sums, *shared)
            rows.append(of_batch)
        before = self._watch.weights() if watched else []
        sums, of_batch, self._guard, gradient_norms, (outputs, gradients, factor) = self._update(
            *last, sums, *shared, np.float32(rate), np.bool_(watched)
        )
        taken = Taken(sums, [*rows, of_batch], self._guard, gradient_norms)
        if not watched:
            return taken, None
        return taken, Sight(self._of_all(outputs), before, gradients, factor, gradient_norms)

    def read(self, taken: Taken) -> StepResult:
        state = guard.Guard(*taken.guard.numpy().tolist())
        scale = LossScale(value=state.loss_scale, good_steps=state.good_steps)
        return StepResult(
            dict(zip(self._summed[1:], taken.sums.numpy()[1:].tolist(), strict=True)),
            list(map(self._of_all, taken.rows)),
            bool(state.sound),
            scale if self._scaled else None,
            taken.gradient_norms,
        )

    def _of_all(self, rows: Mapping[Any, tf.Tensor]) -> dict[Any, NDArray[Any]]:
        """The rows of all machines, on the host."""
        arrays = {name: one.numpy() for name, one in rows.items()}
        return dict(self._towers.crew.join(arrays)) if arrays else {}

    def _accumulate(
        self,
        shards: list[Shard],
        seeds: tf.Tensor,
        earlier: tf.Tensor,
        size: tf.Tensor,
        state: tf.Tensor,
    ) -> tuple[tf.Tensor, _Rows]:
        def on_tower(*arguments: Any) -> tuple[tf.Tensor, _Rows]:
            assert self._accumulator is not None
            gradients, sums, rows, _ = self._compute(*arguments)
            self._accumulator.add(gradients)
            return sums, rows

        shared = size, state, tf.constant(value=False)
        arguments = [(shard, seeds[n], *shared) for n, shard in enumerate(shards)]
        sums, rows = self._towers.run(on_tower, arguments)
        return earlier + self._towers.sum(sums), self._towers.join(rows)

    def _step(
        self,
        shards: list[Shard],
        seeds: tf.Tensor,
        earlier: tf.Tensor,
        size: tf.Tensor,
        state: tf.Tensor,
        rate: tf.Tensor,
        watched: tf.Tensor,
    ) -> tuple[tf.Tensor, _Rows, tf.Tensor, tf.Tensor, Any]:
        def on_tower(*arguments: Any) -> Any:
            gradients, *rest = self._compute(*arguments)
            return self._accumulator.drain(gradients) if self._accumulator else gradients, *rest

        towers = self._towers
        arguments = [(shard, seeds[n], size, state, watched) for n, shard in enumerate(shards)]
        gradients, sums, rows, outputs = towers.run(on_tower, arguments)
        gradients = self._optimizer.all_reduce(gradients)
        sums = earlier + towers.sum(sums)

        # Only now is the normalizer known for all towers and batches. Mostly it equals `size`.
        normalizer, loss, *_ = tf.unstack(sums)
        factor = size / tf.maximum(normalizer, _LEAST_NORMALIZER)
        summed = [towers.first(gradient) for gradient in gradients]
        gradient_norms = factor * norms(summed)
        norm = tf.norm(gradient_norms)
        applied, state = guard.judge(state, loss, norm, scaled=self._scaled)
        self._optimizer.apply(gradients, factor, norm, rate, applied)
        seen = towers.join(outputs), self._watch.for_histograms(summed), factor
        return sums, towers.join(rows), state, gradient_norms, seen

    def _compute(self, *arguments: Any) -> Any:
        if self._spec.xla:
            return tf.function(self._differentiate, jit_compile=True, autograph=False)(*arguments)
        return self._differentiate(*arguments)

    def _differentiate(
        self, shard: Shard, seeds: tf.Tensor, size: tf.Tensor, state: tf.Tensor, watched: tf.Tensor
    ) -> tuple[list[tf.Tensor], tf.Tensor, _Rows, dict[str, tf.Tensor]]:
        loss_scale = guard.Guard(*tf.unstack(state)).loss_scale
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
        gradients = tape.gradient(objective, weights, unconnected_gradients="zero")
        # An embedding's is sparse until it is converted.
        gradients = list(map(tf.convert_to_tensor, gradients))
        if self._scaled:
            gradients = [gradient / loss_scale for gradient in gradients]
        rows = {name: figures[name] for name in self._task.columns["train"]}
        # Boiled down here, since XLA would have to keep in memory every output that it returned.
        seen = self._watch.look_at_outputs(watched, taps, tf.size(shard.own))
        return gradients, tf.stack(list(sums.values())), rows, seen
