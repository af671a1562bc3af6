"""Boil layers' outputs down to a row for each example on a tower, and sum the rows up on the host.

Rows, unlike means, can be joined over uneven shards, less the copies that fill one.
"""

import math
from collections.abc import Sequence

import keras
import numpy as np
import tensorflow as tf
from numpy.typing import NDArray

from towerwatch.wire.weight_stats import ACTIVATION_STATISTICS, Statistic

Shape = Sequence[int | None]

_VALUES_PRINTED = 8


def activates(layer: keras.Operation) -> bool:
    if isinstance(layer, keras.layers.ReLU | keras.layers.LeakyReLU | keras.layers.PReLU):
        return True
    return getattr(layer, "activation", None) not in (None, keras.activations.linear)


def sums_if(watched: tf.Tensor, outputs: Sequence[tf.Tensor], rows: tf.Tensor) -> tf.Tensor:
    """For each output in turn: its sum, the places that a unit has, and each unit's zeros."""

    def of_one(output: tf.Tensor) -> list[tf.Tensor]:
        values = tf.reshape(tf.cast(output, tf.float32), [rows, -1, _units(output.shape[1:])])
        places = tf.fill([rows, 1], tf.cast(tf.shape(values)[1], tf.float32))
        zeros = tf.reduce_sum(tf.cast(values == 0, tf.float32), axis=1)
        return [tf.reduce_sum(values, axis=[1, 2])[:, None], places, zeros]

    def of_all() -> tf.Tensor:
        return tf.concat([part for output in outputs for part in of_one(output)], axis=1)

    def blank() -> tf.Tensor:
        return tf.zeros([rows, sum(2 + _units(output.shape[1:]) for output in outputs)])

    return tf.cond(watched, of_all, blank) if outputs else blank()


def statistics(sums: NDArray[np.float32], shapes: Sequence[Shape]) -> dict[Statistic, list[float]]:
    ends = np.cumsum([2 + _units(shape) for shape in shapes], dtype=np.int64)
    found: dict[Statistic, list[float]] = {name: [] for name in ACTIVATION_STATISTICS}
    for part in np.split(sums.sum(axis=0, dtype=np.float64), ends)[:-1]:
        total, places, zeros = part[0], part[1], part[2:]
        found["activmeans"].append(total / places / len(zeros))
        found["activzeros"].append(zeros.mean() / places)
        found["activdead"].append(np.mean(zeros >= places))
    return found


def glimpses_if(watched: tf.Tensor, outputs: Sequence[tf.Tensor], rows: tf.Tensor) -> tf.Tensor:
    """Of (example, output, figure): the least, the mean, the greatest, and the first values."""

    def of_one(output: tf.Tensor) -> tf.Tensor:
        values = tf.reshape(tf.cast(output, tf.float32), [rows, -1])
        figures = [how(values, axis=1) for how in (tf.reduce_min, tf.reduce_mean, tf.reduce_max)]
        first = tf.pad(values[:, :_VALUES_PRINTED], [[0, 0], [0, _VALUES_PRINTED]])
        return tf.concat([tf.stack(figures, axis=1), first[:, :_VALUES_PRINTED]], axis=1)

    def of_all() -> tf.Tensor:
        return tf.stack([of_one(output) for output in outputs], axis=1)

    def blank() -> tf.Tensor:
        return tf.zeros([rows, len(outputs), 3 + _VALUES_PRINTED])

    return tf.cond(watched, of_all, blank) if outputs else blank()


def described(glimpses: NDArray[np.float32], shape: Shape, indices: NDArray[np.intp]) -> str:
    """`glimpses` are one output's, of the examples with these indices."""
    size = math.prod(side or _VALUES_PRINTED for side in shape)
    first = ", ".join(f"{value:.4g}" for value in glimpses[0, 3:][:size])
    sides = "x".join(str(side or "?") for side in (len(indices), *shape))
    return (
        f"shape {sides}, min {glimpses[:, 0].min():.4g}, mean {glimpses[:, 1].mean():.4g}, "
        f"max {glimpses[:, 2].max():.4g}; example {indices[0]}: "
        f"[{first}{', ...' * (size > _VALUES_PRINTED)}]"
    )


def _units(shape: Shape) -> int:
    """A unit is a channel, at all of its places."""
    return (shape[-1] or 1) if len(shape) else 1
