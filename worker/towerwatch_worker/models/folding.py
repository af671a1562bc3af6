"""Wire a model's layers to operations that give the same results sooner on a CPU.

The model itself stays of stock layers, and shares its variables with the folded one.
"""

from collections.abc import Callable
from typing import Any

import keras
import tensorflow as tf
from keras import layers

from towerwatch_worker.models import folded_operations
from towerwatch_worker.models.building import all_layers
from towerwatch_worker.models.fused_batch_norm import FusedBatchNorm, can_fuse
from towerwatch_worker.processor import uses_avx512

_Operation = Callable[[Any, tf.Tensor], tf.Tensor]


def folded(model: keras.Model, *, to_train: bool = False) -> keras.Model:
    def fuses(layer: keras.Layer) -> bool:
        return to_train and can_fuse(layer)

    if not any(fuses(layer) or _operation_of(layer) for layer in all_layers(model)):
        return model

    def replacement(layer: keras.Layer) -> keras.Layer:
        if fuses(layer):
            return FusedBatchNorm(layer)
        operation = _operation_of(layer)
        return _Folded(layer, operation) if operation else layer

    return keras.models.clone_model(model, clone_function=replacement, recursive=True)


class _Folded(layers.Layer):  # type: ignore[misc]
    def __init__(self, layer: keras.Layer, operation: _Operation) -> None:
        super().__init__(name=layer.name, dtype=layer.dtype_policy)
        self.layer = layer
        self.activation = getattr(layer, "activation", None)
        self._operation = operation
        self.built = True

    def compute_output_shape(self, input_shape: tuple[int | None, ...]) -> Any:
        return self.layer.compute_output_shape(input_shape)

    def call(self, inputs: tf.Tensor) -> tf.Tensor:
        shape = self.compute_output_shape(tuple(inputs.shape))
        return tf.ensure_shape(self._operation(self.layer, inputs), shape)


def _operation_of(layer: keras.Layer) -> _Operation | None:
    """A layer with a rarer setting keeps its own."""
    if type(layer) is layers.GroupNormalization:
        is_plain = layer.axis in (-1, 4) and layer.scale and layer.center
        return _group_norm if is_plain and layer.input_spec.ndim == 5 else None
    if type(layer) not in (layers.Conv3D, layers.Conv3DTranspose):
        return None
    if layer.data_format != "channels_last" or max(layer.dilation_rate) > 1:
        return None
    # TensorFlow's 2D and 3D convolutions place a kernel differently if it is below its stride.
    if any(size < step for size, step in zip(layer.kernel_size, layer.strides, strict=True)):
        return None
    if type(layer) is layers.Conv3D:
        return _convolution if layer.groups == 1 and not _is_quick_unfolded(layer) else None
    is_plain = layer.padding == "same" and layer.output_padding is None
    return _transposed_convolution if is_plain else None


def _is_quick_unfolded(layer: layers.Conv3D) -> bool:
    """With AVX-512, oneDNN's own is a quarter quicker than folding. Without, many times slower."""
    return bool(
        layer.kernel_size == (3, 3, 3) and layer.compute_dtype == "float32" and uses_avx512()
    )


def _convolution(layer: layers.Conv3D, x: tf.Tensor) -> tf.Tensor:
    kernel, padding = tf.cast(layer.kernel, x.dtype), layer.padding.upper()
    return _finished(layer, folded_operations.convolution(x, kernel, layer.strides, padding))


def _transposed_convolution(layer: layers.Conv3DTranspose, x: tf.Tensor) -> tf.Tensor:
    kernel = tf.cast(layer.kernel, x.dtype)
    return _finished(layer, folded_operations.transposed_convolution(x, kernel, layer.strides))


def _finished(layer: keras.Layer, x: tf.Tensor) -> tf.Tensor:
    if layer.use_bias:
        x = tf.nn.bias_add(x, tf.cast(layer.bias, x.dtype))
    return layer.activation(x)


def _group_norm(layer: layers.GroupNormalization, x: tf.Tensor) -> tf.Tensor:
    """In float32, as Keras's is: half precision overflows in the sums."""
    values, gamma, beta = (tf.cast(one, tf.float32) for one in (x, layer.gamma, layer.beta))
    normalized = folded_operations.group_norm(values, layer.groups, gamma, beta, layer.epsilon)
    return tf.cast(normalized, x.dtype)
