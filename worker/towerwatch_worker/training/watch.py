"""The statistics of a log point, computed on the device so that no weights leave it."""

from collections.abc import Sequence

import keras
import tensorflow as tf

from towerwatch.wire.weight_stats import Statistic


def norms(tensors: Sequence[tf.Tensor]) -> tf.Tensor:
    return tf.sqrt(2 * tf.stack([tf.nn.l2_loss(tensor) for tensor in tensors]))


def activation_sums(activations: Sequence[tf.Tensor]) -> tf.Tensor:
    """A row of (sum, zeros, count) for each. Unlike means, these add up over uneven shards."""
    rows = []
    for activation in activations:
        values = tf.cast(activation, tf.float32)
        zeros = tf.reduce_sum(tf.cast(values == 0, tf.float32))
        count = tf.cast(tf.size(values, tf.int64), tf.float32)
        rows.append(tf.stack([tf.reduce_sum(values), zeros, count]))
    return tf.stack(rows)


class Watch:
    """Make it outside the strategy's scope: one copy of the baseline is enough."""

    def __init__(self, weights: dict[str, keras.Variable]) -> None:
        self._weights = list(weights.values())
        self.baseline = {
            path: tf.Variable(weight.numpy(), trainable=False) for path, weight in weights.items()
        }
        """The weights at the previous log point."""

    def read_weights(self) -> list[tf.Tensor]:
        return [weight.value.read_value() for weight in self._weights]

    def measure(
        self, before: list[tf.Tensor], gradient_norms: tf.Tensor, activations: tf.Tensor
    ) -> dict[Statistic, tf.Tensor]:
        """Call after the update, with the weights from before it and the `activation_sums`."""
        after = self.read_weights()
        totals, zeros, counts = tf.unstack(activations, axis=1)
        return {
            "means": tf.stack([tf.reduce_mean(weight) for weight in after]),
            "norms": norms(after),
            "wtdiffnorms": _distances(after, list(self.baseline.values())),
            "wtdiffs": _distances(after, before),
            "gradnorms": gradient_norms,
            "activmeans": totals / counts,
            "activzeros": zeros / counts,
        }

    def move_baseline(self) -> None:
        for baseline, weight in zip(self.baseline.values(), self.read_weights(), strict=True):
            baseline.assign(weight)


def _distances(now: list[tf.Tensor], then: list[tf.Tensor]) -> tf.Tensor:
    return norms([new - old for new, old in zip(now, then, strict=True)])
