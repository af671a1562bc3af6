"""Train a batch norm with TensorFlow's fused kernel, which on a CPU takes a third of the time."""

from typing import Any

import keras
import tensorflow as tf
from keras import layers


def can_fuse(layer: keras.Layer) -> bool:
    if type(layer) is not layers.BatchNormalization or not layer.trainable:
        return False
    is_plain = layer.axis in (-1, 3) and not (layer.synchronized or layer.renorm)
    return bool(is_plain and layer.input_spec.ndim == 4)


class FusedBatchNorm(layers.Layer):  # type: ignore[misc]
    """Has no variables but those of `layer`."""

    def __init__(self, layer: layers.BatchNormalization) -> None:
        super().__init__(name=layer.name, dtype=layer.dtype_policy)
        self.layer = layer
        self.supports_masking = True
        self.built = True

    def compute_output_shape(self, input_shape: Any) -> Any:
        return input_shape

    def call(self, inputs: tf.Tensor, training: bool | None = None, mask: Any = None) -> tf.Tensor:
        layer = self.layer
        if not training or mask is not None:
            return layer(inputs, training=training, mask=mask)
        channels, nothing = layer.moving_mean.shape, tf.zeros([0])
        outputs, mean, unbiased, *_ = tf.raw_ops.FusedBatchNormV3(
            x=tf.cast(inputs, tf.float32),
            scale=layer.gamma.value if layer.scale else tf.ones(channels),
            offset=layer.beta.value if layer.center else tf.zeros(channels),
            mean=nothing,
            variance=nothing,
            epsilon=layer.epsilon,
        )
        # The kernel reports the variance with Bessel's correction, and Keras keeps it without.
        count = tf.cast(tf.size(inputs, tf.int64) // channels[0], tf.float32)
        variance = unbiased * ((count - 1) / count)
        for moving, now in ((layer.moving_mean, mean), (layer.moving_variance, variance)):
            moving.assign(moving * layer.momentum + now * (1 - layer.momentum))
        return tf.cast(outputs, layer.compute_dtype)
