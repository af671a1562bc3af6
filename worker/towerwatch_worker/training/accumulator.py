"""Add up the gradients of a step's batches. Keras's own accumulation raises on several towers."""

from collections.abc import Iterable

import keras
import tensorflow as tf


class Accumulator:
    """Make it in the strategy's scope, and call it on a tower.

    Each tower keeps sums of its own, so a step needs one all-reduce however many batches it has.
    They are zero between steps, so a checkpoint need not hold them.
    """

    def __init__(self, weights: Iterable[keras.Variable]) -> None:
        self._sums = [
            tf.Variable(
                tf.zeros(weight.shape),
                trainable=False,
                synchronization=tf.VariableSynchronization.ON_READ,
                aggregation=tf.VariableAggregation.SUM,
            )
            for weight in weights
        ]

    def add(self, gradients: list[tf.Tensor]) -> None:
        for total, gradient in zip(self._sums, gradients, strict=True):
            total.assign_add(gradient)

    def drain(self, gradients: list[tf.Tensor]) -> list[tf.Tensor]:
        """The step's last gradients, with all the earlier ones added."""
        totals = [
            sum_.read_value() + last for sum_, last in zip(self._sums, gradients, strict=True)
        ]
        for total in self._sums:
            total.assign(tf.zeros(total.shape))
        return totals
