"""He et al.'s pre-activation ResNet as TF-Slim lays it out, with Hu et al.'s channel gates."""

from collections.abc import Sequence

import keras
from keras import layers

from towerwatch.spec.models import ResolvedResnetV2
from towerwatch_worker.models.convolution import convolved
from towerwatch_worker.models.heads import cosine_head, linear_head

_EXPANSION = 4
_EPSILON = 1e-5


def resnet_v2(spec: ResolvedResnetV2, input_shape: Sequence[int], classes: int) -> keras.Model:
    pixels = keras.Input(input_shape, name="pixels")
    x = _stem(layers.Rescaling(1 / 127.5, offset=-1, name="rescale")(pixels), spec)
    for stage, units in enumerate(spec.units):
        for unit in range(1, units + 1):
            # Slim strides at a stage's end, where most other ResNets do at the next one's start.
            stride = 2 if unit == units and stage < len(spec.units) - 1 else 1
            scope = f"block{stage + 1}.unit_{unit}"
            x = _unit(x, spec, spec.width << stage, stride, scope, projected=unit == 1)
    x = layers.GlobalAveragePooling2D(name="average")(_activated(x, spec, "postnorm"))
    return keras.Model(pixels, _head(x, spec, classes), name="resnet_v2")


def _stem(x: keras.KerasTensor, spec: ResolvedResnetV2) -> keras.KerasTensor:
    if spec.stem == "3x3":
        return convolved(x, spec.width, 3, "stem.conv", bias=True)
    x = convolved(x, spec.width, 7, "stem.conv", stride=2, bias=True)
    return layers.MaxPooling2D(3, strides=2, padding="same", name="stem.pool")(x)


def _unit(
    x: keras.KerasTensor,
    spec: ResolvedResnetV2,
    width: int,
    stride: int,
    scope: str,
    *,
    projected: bool,
) -> keras.KerasTensor:
    preact = _activated(x, spec, f"{scope}.preact")
    if projected:
        x = convolved(preact, width * _EXPANSION, 1, f"{scope}.shortcut", stride=stride, bias=True)
    elif stride > 1:
        x = layers.MaxPooling2D(1, strides=stride, name=f"{scope}.shortcut")(x)
    branch = _activated(convolved(preact, width, 1, f"{scope}.conv1"), spec, f"{scope}.norm1")
    branch = convolved(branch, width, 3, f"{scope}.conv2", stride=stride)
    branch = _activated(branch, spec, f"{scope}.norm2")
    branch = convolved(branch, width * _EXPANSION, 1, f"{scope}.conv3", bias=True)
    if spec.se_ratio:
        branch = _excited(branch, spec.se_ratio, f"{scope}.se")
    return layers.Add(name=f"{scope}.sum")([x, branch])


def _excited(x: keras.KerasTensor, ratio: int, scope: str) -> keras.KerasTensor:
    channels = x.shape[-1]
    gate = layers.GlobalAveragePooling2D(name=f"{scope}.squeeze")(x)
    gate = layers.Dense(
        channels // ratio, "relu", kernel_initializer="he_normal", name=f"{scope}.reduce"
    )(gate)
    gate = layers.Dense(channels, "sigmoid", name=f"{scope}.expand")(gate)
    gate = layers.Reshape((1, 1, channels), name=f"{scope}.gate")(gate)
    return layers.Multiply(name=f"{scope}.excite")([x, gate])


def _activated(x: keras.KerasTensor, spec: ResolvedResnetV2, name: str) -> keras.KerasTensor:
    x = layers.BatchNormalization(momentum=spec.norm_momentum, epsilon=_EPSILON, name=name)(x)
    return layers.ReLU(name=f"{name}.relu")(x)


def _head(features: keras.KerasTensor, spec: ResolvedResnetV2, classes: int) -> keras.KerasTensor:
    if spec.head == "linear":
        return linear_head(features, classes, spec.dropout)
    assert spec.head_norm_momentum is not None
    assert spec.initial_scale is not None
    assert spec.scale_penalty is not None
    return cosine_head(
        features,
        classes,
        dropout=spec.dropout,
        norm_momentum=spec.head_norm_momentum,
        initial_scale=spec.initial_scale,
        scale_penalty=spec.scale_penalty,
    )
