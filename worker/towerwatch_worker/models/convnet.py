"""A small baseline: stages of two convolutions that halve the picture and double the filters."""

from collections.abc import Sequence

import keras
from keras import layers

from towerwatch.spec.models import ResolvedConvnet
from towerwatch_worker.models.heads import linear_head

_MOST_DOUBLINGS = 3
_MOMENTUM = 0.9
"""Keras's 0.99 takes hundreds of steps to forget its start, which spoils early validation."""


def convnet(spec: ResolvedConvnet, input_shape: Sequence[int], classes: int) -> keras.Model:
    pixels = keras.Input(input_shape, name="pixels")
    x = layers.Rescaling(1 / 127.5, offset=-1, name="rescale")(pixels)
    for stage in range(spec.stages):
        x = _stage(x, spec.width * 2 ** min(stage, _MOST_DOUBLINGS), f"stage{stage + 1}")
    if spec.pooling == "average":
        x = layers.GlobalAveragePooling2D(name="head.average")(x)
    else:
        x = layers.Flatten(name="head.flatten")(x)
    return keras.Model(pixels, linear_head(x, classes, spec.dropout), name="convnet")


def _stage(x: keras.KerasTensor, filters: int, scope: str) -> keras.KerasTensor:
    x = _convolution(filters, f"{scope}.conv1")(x)
    # Pooling first leaves a quarter of the work to batch norm, the dearest layer on a CPU.
    x = layers.MaxPooling2D(name=f"{scope}.pool")(x)
    x = layers.BatchNormalization(momentum=_MOMENTUM, name=f"{scope}.norm1")(x)
    x = layers.ReLU(name=f"{scope}.relu1")(x)
    x = _convolution(filters, f"{scope}.conv2")(x)
    x = layers.BatchNormalization(momentum=_MOMENTUM, name=f"{scope}.norm2")(x)
    return layers.ReLU(name=f"{scope}.relu2")(x)


def _convolution(filters: int, name: str) -> layers.Conv2D:
    # He's scale gives outputs a variance near 1, which is where the moving variance starts.
    return layers.Conv2D(
        filters, 3, padding="same", use_bias=False, kernel_initializer="he_normal", name=name
    )
