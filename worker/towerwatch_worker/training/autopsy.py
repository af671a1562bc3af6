"""Run a step that was not finite once more, with every layer tapped, to find the first to go."""

from typing import Any, Literal

import numpy as np
import tensorflow as tf
from numpy.typing import NDArray

from towerwatch.wire.reports import Breakdown
from towerwatch_worker.tasks.task import Task
from towerwatch_worker.training.feed import Shard, StepInput, shard_signatures
from towerwatch_worker.training.network import Network, Probe
from towerwatch_worker.training.step import StepResult
from towerwatch_worker.training.towers import Towers

_MOST_LAYERS = 5


class Autopsy:
    """The update was not applied, so the same batches and seeds give the same numbers again."""

    def __init__(self, task: Task, network: Network, towers: Towers) -> None:
        self._task = task
        self._network = network
        self._towers = towers

    def __call__(self, examples: StepInput, step: int, result: StepResult) -> Breakdown:
        probe = Probe(self._network.trained, lambda *_: True)
        indices = np.concatenate([batch.indices for batch in examples.batches])
        peaks, indices = self._peaks(probe, examples, step)[indices >= 0], indices[indices >= 0]
        spoiled = np.isinf(peaks)
        columns = np.flatnonzero(spoiled.any(axis=0)).tolist()
        first = columns[0] if columns else -1

        place: Literal["output", "loss", "gradient"] = "output"
        layers = [path for n, path in enumerate(probe.shapes) if n in columns]
        if not layers and np.isfinite(result.sums["loss"]):
            place, layers = "gradient", self._spoiled_gradients(result)
        elif not layers:
            place, layers = "loss", probe.output_paths
        on_the_way = peaks[:, : first + 1] if place == "output" else peaks[:, :-1]
        return Breakdown(
            step=step,
            place=place,
            loss=result.sums["loss"] / examples.size,
            layers=layers[:_MOST_LAYERS],
            examples=indices[np.argsort(~spoiled[:, first], kind="stable")].tolist(),
            affected=int(spoiled[:, first].sum()),
            largest=float(on_the_way.max(initial=0, where=np.isfinite(on_the_way))),
        )

    def _peaks(self, probe: Probe, examples: StepInput, step: int) -> NDArray[np.float32]:
        """For each example, every layer's largest magnitude and last the loss's. A NaN's is inf."""

        def on_tower(shard: Shard, seeds: tf.Tensor) -> tf.Tensor:
            self._network.reseed(seeds)
            outputs, taps = probe.forward(shard.inputs)
            loss = self._task.measure(outputs, shard.inputs, shard.targets)["loss"]
            rows = tf.size(shard.own)
            return tf.stack([_peak(one, rows) for one in (*taps.values(), loss)], axis=1)

        def on_all(shards: list[Shard], seeds: tf.Tensor) -> Any:
            arguments = [(shard, seeds[n]) for n, shard in enumerate(shards)]
            return self._towers.join(self._towers.run(on_tower, arguments))

        shards = shard_signatures(self._task.signature, self._towers.count)
        run = tf.function(on_all, [shards, self._network.seeds_signature], autograph=False)
        peaks = []
        for n, batch in enumerate(examples.batches):
            here = run(batch.shards, self._towers.here(self._network.seeds(step, n)))
            peaks.append(self._towers.crew.join({"peaks": here.numpy()})["peaks"])
        return np.vstack(peaks)

    def _spoiled_gradients(self, result: StepResult) -> list[str]:
        """Gradients flow backwards, so the last layer is the first to go."""
        norms = np.nan_to_num(result.gradient_norms.numpy(), nan=np.inf, posinf=np.inf)
        # Where each is finite, and only the norm of all has overflowed, this is the largest.
        paths = np.array(list(self._network.trainable))[norms == norms.max()].tolist()
        return list(dict.fromkeys(path.rpartition("/")[0] for path in reversed(paths)))


def _peak(output: tf.Tensor, rows: tf.Tensor) -> tf.Tensor:
    values = tf.reshape(tf.cast(output, tf.float32), [rows, -1])
    return tf.reduce_max(tf.where(tf.math.is_finite(values), tf.abs(values), np.inf), axis=1)
