"""Decide on the device whether an update is applied, so that no step waits for the last one's loss.

A step whose loss or gradient is not finite changes nothing. Unless a lower loss scale can mend it,
no later step does either, and the host finds the weights as that step met them.
"""

from typing import NamedTuple

import tensorflow as tf

from towerwatch_worker.training.progress import LossScale

_STEPS_BEFORE_DOUBLING = 2000


class Guard(NamedTuple):
    """Each step hands it to the next as one tensor, with these three figures."""

    sound: tf.Tensor
    """1, or 0 from the step on that the run cannot get past."""
    loss_scale: tf.Tensor
    good_steps: tf.Tensor


SIGNATURE = tf.TensorSpec([len(Guard._fields)], tf.float32)


def at_start(scale: LossScale | None) -> tf.Tensor:
    return tf.constant([1, scale.value, scale.good_steps] if scale else [1, 1, 0], tf.float32)


def judge(
    state: tf.Tensor, loss: tf.Tensor, norm: tf.Tensor, *, scaled: bool
) -> tuple[tf.Tensor, tf.Tensor]:
    """Whether to apply the update, and the state after it. `norm` is the gradient's."""
    sound, scale, good_steps = tf.unstack(state)
    sound = (sound > 0) & tf.math.is_finite(loss)
    applied = sound & tf.math.is_finite(norm)
    sound &= applied | (scale > 1)
    if scaled:
        good_steps = tf.where(applied, good_steps + 1, 0.0)
        doubles = good_steps == _STEPS_BEFORE_DOUBLING
        scale *= tf.where(applied, tf.where(doubles, 2.0, 1.0), 0.5)
        good_steps = tf.where(doubles, 0.0, good_steps)
    return applied, tf.stack(Guard(tf.cast(sound, tf.float32), scale, good_steps))
